package amdsim

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/runtime"
)

const (
	sharedArray = "@lds = internal addrspace(3) global [4096 x i8] poison, align 16\n"
	bareBarrier = "\ncall void @llvm.amdgcn.s.barrier()\n"
	barrier     = "\nfence syncscope(\"workgroup\") release" + bareBarrier + "fence syncscope(\"workgroup\") acquire\n"
)

// families has a chip for each way of addressing memory and numbering work-items.
var families = []string{"gfx908", "gfx942", "gfx1030", "gfx1100", "gfx1201"}

func counting(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(i*7 + i>>8)
	}
	return data
}

// reverseThroughLDS reverses the order of 128 elements of a type.
func reverseThroughLDS(name, element string, align int, between string) string {
	return kernelText(name, strings.NewReplacer("TYPE", element, "ALIGN", strconv.Itoa(align)).Replace(`
  %from = getelementptr TYPE, ptr addrspace(1) %in, i32 %id
  %x = load TYPE, ptr addrspace(1) %from
  %mine = getelementptr TYPE, ptr addrspace(3) @lds, i32 %id
  store TYPE %x, ptr addrspace(3) %mine, align ALIGN`+between+`
  %other = sub i32 127, %id
  %theirs = getelementptr TYPE, ptr addrspace(3) @lds, i32 %other
  %y = load TYPE, ptr addrspace(3) %theirs, align ALIGN
  %to = getelementptr TYPE, ptr addrspace(1) %out, i32 %id
  store TYPE %y, ptr addrspace(1) %to`))
}

func TestLDSWidths(t *testing.T) {
	widths := []struct{ bytes, align int }{{1, 1}, {2, 2}, {4, 2}, {4, 4}, {8, 4}, {8, 8}, {16, 8}, {16, 16}}
	source := sharedArray
	for i, w := range widths {
		source += reverseThroughLDS(fmt.Sprint("k", i), fmt.Sprint("i", 8*w.bytes), w.align, barrier)
	}
	onChips(t, families, func(t *testing.T, arch string) {
		program := build(t, arch, source)
		for i, w := range widths {
			in := counting(128 * w.bytes)
			out, counts, err := launch(t.Context(), program, oneBlock(fmt.Sprint("k", i), 128), in, len(in))
			if err != nil || counts.GlobalRead != len(in) || counts.GlobalWritten != len(in) {
				t.Fatalf("%+v: counts %+v, error %v", w, counts, err)
			}
			for at := range 128 {
				if got, want := out[at*w.bytes:][:w.bytes], in[(127-at)*w.bytes:][:w.bytes]; !bytes.Equal(got, want) {
					t.Fatalf("%+v: element %d is %x, want %x", w, at, got, want)
				}
			}
		}
	})
}

// perLane is a kernel in which each of 64 work-items computes an i32 %r from its own input word %x.
type perLane struct {
	name, body string
	want       func(x []uint32, id int) uint32
}

func (k perLane) text() string {
	return kernelText(k.name, `
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
`+k.body+`
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to`)
}

func testPerLane(t *testing.T, arch, globals string, kernels []perLane) {
	for _, k := range kernels {
		globals += k.text()
	}
	program, in, x := build(t, arch, globals), counting(4*maxLanes), make([]uint32, maxLanes)
	for i := range x {
		x[i] = uint32(get(in, i, 32))
	}
	for _, k := range kernels {
		out := run(t, program, oneBlock(k.name, maxLanes), in, len(in))
		for id := range x {
			if got, want := uint32(get(out, id, 32)), k.want(x, id); got != want {
				t.Errorf("%s: work-item %d has %#x, want %#x", k.name, id, got, want)
				break
			}
		}
	}
}

// bufferOver defines %buffer over the first bytes of a pointer.
func bufferOver(arch, pointer string, bytes int) string {
	return fmt.Sprintf(`
  %%base = ptrtoint ptr addrspace(1) %s to i64
  %%words = insertelement <2 x i64> <i64 poison, i64 %d>, i64 %%base, i32 0
  %%buffer = bitcast <2 x i64> %%words to <4 x i32>
`, pointer, pick(len(arch) == len("gfx942"), 0x00027000, 0x31027000)<<32|bytes)
}

func TestAddressing(t *testing.T) {
	const table = "@table = internal addrspace(4) constant [4 x i16] [i16 11, i16 -22, i16 33, i16 -44]\n"
	onChips(t, families, func(t *testing.T, arch string) {
		testPerLane(t, arch, table+sharedArray, []perLane{
			{"constants", `
  %i = and i32 %id, 3
  %at = getelementptr i16, ptr addrspace(4) @table, i32 %i
  %short = load i16, ptr addrspace(4) %at
  %r = sext i16 %short to i32`, func(_ []uint32, id int) uint32 { return uint32([]int{11, -22, 33, -44}[id%4]) }},
			{"scratch", `
  %array = alloca [64 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %id
  %last = getelementptr i32, ptr addrspace(5) %array, i32 63
  store volatile i32 7, ptr addrspace(5) %last
  store volatile i32 %x, ptr addrspace(5) %at
  %r = load volatile i32, ptr addrspace(5) %last`, func(x []uint32, id int) uint32 { return pick(id == 63, x[id], 7) }},
			{"guarded", `
  %inside = icmp ult i32 %id, 40
  br i1 %inside, label %load, label %done
load:
  %at = getelementptr i32, ptr addrspace(1) %from, i32 24
  %y = load i32, ptr addrspace(1) %at
  br label %done
done:
  %r = phi i32 [%y, %load], [5, %0]`, func(x []uint32, id int) uint32 { return pick(id < 40, x[(id+24)%64], 5) }},
			{"buffer", bufferOver(arch, "%in", 100) + `
  %bytes = mul i32 %id, 4
  %skip = icmp eq i32 %id, 3
  %offset = select i1 %skip, i32 -2147483648, i32 %bytes
  %four = call <4 x i32> @llvm.amdgcn.raw.buffer.load.v4i32(<4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %r = call i32 @llvm.vector.reduce.add(<4 x i32> %four)`, func(x []uint32, id int) (sum uint32) {
				for i := id; i < min(id+4, 25) && id != 3; i++ {
					sum += x[i]
				}
				return sum
			}},
			{"pairs", `
  %near = getelementptr i32, ptr addrspace(3) @lds, i32 %id
  %far = getelementptr i32, ptr addrspace(3) %near, i32 128
  store i32 %x, ptr addrspace(3) %near
  store i32 %id, ptr addrspace(3) %far` + barrier + `
  %a = load i32, ptr addrspace(3) %near
  %b = load i32, ptr addrspace(3) %far
  %r = sub i32 %a, %b`, func(x []uint32, id int) uint32 { return x[id] - uint32(id) }},
			{"halves", `
  %near = getelementptr i32, ptr addrspace(3) @lds, i32 %id
  %far = getelementptr i8, ptr addrspace(3) %near, i32 1024
  %shifted = lshr i32 %x, 16
  %upper = trunc i32 %shifted to i16
  store i32 %x, ptr addrspace(3) %near
  store i16 %upper, ptr addrspace(3) %far` + barrier + `
  %byte = load i8, ptr addrspace(3) %near
  %a = sext i8 %byte to i16
  %b = load i16, ptr addrspace(3) %far
  %one = insertelement <2 x i16> poison, i16 %b, i32 0
  %both = insertelement <2 x i16> %one, i16 %a, i32 1
  %r = bitcast <2 x i16> %both to i32`, func(x []uint32, id int) uint32 { return x[id]>>16 | uint32(int8(x[id]))<<16 }},
			{"unwritten", `
  %at = getelementptr i32, ptr addrspace(3) @lds, i32 %id
  %r = load volatile i32, ptr addrspace(3) %at`, func([]uint32, int) uint32 { return 0xffffffff }},
		})
	})
}

func TestBufferStoresOutOfRangeAreDropped(t *testing.T) {
	program := build(t, "gfx942", kernelText("k", bufferOver("gfx942", "%out", 3)+`
  call void @llvm.amdgcn.raw.buffer.store.i8(i8 9, <4 x i32> %buffer, i32 %id, i32 0, i32 0)`))
	if got, want := run(t, program, oneBlock("k", 64), nil, 5), []byte{9, 9, 9, poison, poison}; !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestIDs(t *testing.T) {
	var body strings.Builder
	body.WriteString("%n0 = add i32 0, 0\n")
	d := Dispatch{Kernel: "k", Grid: [3]int{2, 3, 4}, Block: [3]int{5, 7, 2}}
	for i, size := range []int{4, 3, 2, 2, 7, 5} {
		fmt.Fprintf(&body, "%%id%[1]d = call i32 @llvm.amdgcn.%[2]s.id.%[3]c()\n%%m%[1]d = mul i32 %%n%[1]d, %[4]d\n%%n%[5]d = add i32 %%m%[1]d, %%id%[1]d\n",
			i, pick(i < 3, "workgroup", "workitem"), "zyx"[i%3], size, i+1)
	}
	body.WriteString("%at = getelementptr i32, ptr addrspace(1) %out, i32 %n6\nstore i32 %n6, ptr addrspace(1) %at")
	onChips(t, families, func(t *testing.T, arch string) {
		for version := 4; version <= 6; version++ {
			n := volume(d.Grid) * volume(d.Block)
			out := run(t, build(t, arch, kernelText("k", body.String()), fmt.Sprint("--amdhsa-code-object-version=", version)), d, nil, 4*n)
			for i := range n {
				if got := get(out, i, 32); got != uint64(i) {
					t.Fatalf("version %d: work-item %d wrote %#x", version, i, got)
				}
			}
		}
	})
}

func TestBankConflicts(t *testing.T) {
	for _, c := range []struct {
		arch          string
		bytes, stride int
		store         bool
		cycles, extra int
	}{
		{"gfx942", 4, 4, false, 2, 0},
		{"gfx942", 4, 0, false, 2, 0},
		{"gfx942", 2, 2, false, 2, 0},
		{"gfx942", 4, 8, false, 2, 2},
		{"gfx942", 4, 128, true, 2, 62},
		{"gfx942", 8, 8, false, 4, 0},
		{"gfx942", 16, 16, false, 8, 0},
		{"gfx942", 16, 64, false, 8, 24},
		{"gfx942", 16, 144, true, 8, 0},
		{"gfx950", 4, 4, false, 1, 0},
		{"gfx950", 16, 16, false, 4, 0},
		{"gfx950", 16, 128, false, 4, 28},
		{"gfx1201", 16, 32, false, 8, 8},
	} {
		elem := pick(c.bytes == 16, "<4 x i32>", fmt.Sprint("i", 8*c.bytes))
		access := pick(c.store, "store volatile "+elem+" zeroinitializer", "%x = load volatile "+elem)
		program := build(t, c.arch, "@lds = internal addrspace(3) global [16384 x i8] poison, align 16\n"+kernelText("k", fmt.Sprintf(`
  %%at = getelementptr [%d x i8], ptr addrspace(3) @lds, i32 %%id
  %s, ptr addrspace(3) %%at, align %d`, c.stride, access, c.bytes)))
		_, counts, err := launch(t.Context(), program, oneBlock("k", 64), nil, 0)
		got := pick(c.store, [2]int{counts.LDSWrites, counts.LDSWriteConflicts}, [2]int{counts.LDSReads, counts.LDSReadConflicts})
		if err != nil || got != [2]int{c.cycles, c.extra} {
			t.Errorf("%+v: got %v, error %v", c, got, err)
		}
	}
}

func TestWideReadsCrossLanes(t *testing.T) {
	// Lanes 0 and 20 want different words of one bank, and the rest are inactive.
	var addresses row
	addresses[20] = 256
	for arch, want := range map[string]int{"gfx942": 1, "gfx950": 1, "gfx1100": 1, "gfx1201": 0} {
		w := &wave{workgroup: &workgroup{kernel: &kernel{chip: must(chipNamed(arch))(t)}}, all: ones(32)}
		w.setMask(exec, 1|1<<20)
		w.countBanks(w.chip.banks.phases(16, false), &addresses, 0, 16, false)
		w.countBanks(w.chip.banks.phases(16, true), &addresses, 0, 16, true)
		if w.counts.LDSReadConflicts != want || w.counts.LDSWriteConflicts != 0 {
			t.Errorf("%s: got %+v, want %d read conflicts and no other", arch, w.counts, want)
		}
	}
}

func TestMemory(t *testing.T) {
	var m Memory
	first, second := must(m.Alloc(10))(t), must(m.Alloc(300))(t)
	if data := must(m.Bytes(second+298, 2))(t); first%256 != 0 || !bytes.Equal(data, []byte{poison, poison}) {
		t.Errorf("allocated at %#x, holding %x", first, data)
	}
	if err := m.Free(first); err != nil {
		t.Fatal(err)
	}
	for _, span := range [][2]int{{int(first), 1}, {int(second) - 1, 2}, {int(second) + 299, 2}, {int(second), -1}, {0, 1}} {
		if _, err := m.Bytes(uint64(span[0]), span[1]); err == nil {
			t.Errorf("%d bytes at %#x are accessible", span[1], span[0])
		}
	}
	if m.Free(first) == nil || m.Free(second+1) == nil {
		t.Error("freed what was not allocated")
	}
	if again := must(m.Alloc(10))(t); again != first {
		t.Errorf("the freed address %#x is not reused; got %#x", first, again)
	}
	if _, err := m.Alloc(1 << 62); !errors.Is(err, runtime.ErrOutOfMemory) {
		t.Errorf("got %v for a huge allocation", err)
	}
}
