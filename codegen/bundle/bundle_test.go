package bundle

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/sebdah/goldie/v2"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

// sample uses every field. It is what testdata/v1.bundle holds, so it must never change.
func sample() Bundle {
	image := &runtime.TensorMap{
		ElemBytes: 2, Dims: []int{8, 4, 4, 1}, Strides: []int{16, 64, 256}, Steps: []int{1, 2, 2, 1},
		Swizzle: 128, Box: []int{64, 128}, Lower: []int{-1, -1}, Upper: []int{-1, 0},
	}
	return Bundle{Source: []byte("// größe\n"), Program: &runtime.Program{
		Arch: "sm_90",
		Code: []byte("code\x00\r\n\xff"),
		Functions: []runtime.Function{{
			Name: "a \"main\"\t[\n1]",
			Args: []runtime.Tensor{
				{Elem: ir.F16, Shape: []int{1, 8, 4, 4}, Strides: []int{128, 1, 32, 8}, Len: 128},
				{Elem: ir.IntType{Bits: 8, Sign: ir.Unsigned}, Shape: []int{3, 5}, Strides: []int{0, 2}, Len: 9},
			},
			Results:   []runtime.Tensor{{Elem: ir.F8E4M3FNUZ, Len: 1}},
			Workspace: 512,
			Launches: []runtime.Launch{{
				Kernel: "pack", Grid: [3]int{1, 1, 1}, Block: [3]int{64, 1, 1}, Setup: true,
				Args: []runtime.KernelArg{{Buffer: 1}, {Buffer: runtime.InWorkspace, Offset: 256}},
			}, {
				Kernel: "conv", Grid: [3]int{7, 3, 2}, Block: [3]int{128, 3, 1}, Shared: 4096, Plan: "tile=128x64", Overlaps: true,
				Args: []runtime.KernelArg{{Buffer: 0, Map: image}, {Buffer: runtime.InWorkspace, Offset: 256}, {Buffer: 2}},
			}},
		}, {Name: "empty"}},
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSampleOpens(t *testing.T) {
	for name, file := range map[string][]byte{"fresh": must(sample().Encode()), "stored": must(os.ReadFile("testdata/v1.bundle"))} {
		if diff := cmp.Diff(sample(), must(Decode(file)), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestPlan(t *testing.T) { goldie.New(t).Assert(t, "plan.json", must(Plan(sample().Program))) }

func TestAnyDamageIsFound(t *testing.T) {
	file := must(sample().Encode())
	for i := range file {
		flipped := bytes.Clone(file)
		flipped[i] ^= 1 << (i % 8)
		if _, err := Decode(flipped); err == nil {
			t.Errorf("a flipped bit in byte %d passed", i)
		}
		if _, err := Decode(file[:i]); err == nil {
			t.Errorf("the first %d bytes passed", i)
		}
	}
	newer := bytes.Clone(file)
	newer[len(magic)] = Version + 1
	oversized := bytes.Clone(file)
	oversized[len(magic)+11] = 0x10 // the top byte of the code's length
	for want, damaged := range map[string][]byte{
		"but the limits are":     oversized,
		"not a convir bundle":    []byte("func.func @main()"),
		"line ends were changed": bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")),
		"format version 2":       newer,
		"its header says":        append(bytes.Clone(file), 0),
	} {
		if _, err := Decode(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOversizedPlanIsNotWritten(t *testing.T) {
	if _, err := seal(make([]byte, MaxPlanBytes+1), nil, nil); err == nil {
		t.Error("a plan that cannot be read back was sealed")
	}
}

func TestInvalidPlanWithGoodChecksum(t *testing.T) {
	plan := string(must(Plan(sample().Program)))
	for _, c := range []struct{ old, replacement, want string }{
		{`"buffer": 2`, `"buffer": 3`, "argument 2 names buffer 3, but there are 3"},
		{`"buffer": 2`, `"buffer": -2`, "names buffer -2"},
		{`"offset": 256`, `"offset": 513`, "points to byte 513 of a buffer of 512"},
		{`"offset": 256`, `"offset": -16`, "points to byte -16"},
		{`[16,64,256]`, `[16,80,256]`, "tensor map over 304 bytes from byte 0 of a buffer of 256"},
		{`[16,64,256]`, `[16,64]`, "needs 3 numbers"},
		{`"swizzle": 128`, `"swizzle": 16`, "swizzle of 16"},
		{`"bytes": 9`, `"bytes": 8`, "reach element 8"},
		{`[128,1,32,8]`, `[128,1,4611686018427387904,8]`, "reach element"},
		{`[3,5]`, `[4611686018427387904,5]`, "the limit is"},
		{`[0,2]`, `[-1,2]`, "negative"},
		{`[0,2]`, `[2]`, "1 strides for 2"},
		{`"ui8"`, `"i65"`, "no scalar type"},
		{`"ui8"`, `"tensor<f32>"`, "no scalar type"},
		{`[7,3,2]`, `[7,0,2]`, "the grid is"},
		{`[7,3,2]`, `[2147483647,2147483647,2147483647]`, "the grid is"},
		{`[128,3,1]`, `[128,9,1]`, "the block is"},
		{`4096`, `-1`, "shared memory"},
		{`512`, `-1`, "the workspace has"},
		{`"conv"`, `"co\u0000nv"`, "without NUL"},
		{`"name": "a `, `"name": "empty", "other": "`, "two functions"},
		{`"arch"`, `arch`, "invalid character"},
	} {
		_, err := Decode(must(seal([]byte(strings.Replace(plan, c.old, c.replacement, 1)), nil, nil)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %q", c.replacement, err, c.want)
		}
	}
}

// FuzzDecode tries its input as a file, and as the plan in a sound file, which gets it past the checksum.
func FuzzDecode(f *testing.F) {
	f.Add(must(sample().Encode()))
	f.Add(must(Plan(sample().Program)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, must(seal(data, nil, nil))} {
			if b, err := Decode(file); err == nil {
				if diff := cmp.Diff(b, must(Decode(must(b.Encode()))), cmpopts.EquateEmpty()); diff != "" {
					t.Error(diff)
				}
			}
		}
	})
}
