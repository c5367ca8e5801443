package amdsim

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"sync"
	"testing"

	"github.com/convir/convir/codegen/internal/amdobj"
	"github.com/convir/convir/codegen/internal/toolchain"
	"github.com/convir/convir/lower/target"
)

var everyChip = flag.Bool("every-chip", false, "run on every AMD target, and not just on a few")

// onChips runs a test on the given chips, or with -every-chip on all.
func onChips(t *testing.T, chips []string, test func(t *testing.T, arch string)) {
	if *everyChip {
		chips = amdTargets()
	}
	for _, arch := range chips {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			test(t, arch)
		})
	}
}

func amdTargets() (names []string) {
	for _, t := range target.All() {
		if t.Vendor == target.AMD {
			names = append(names, t.Name)
		}
	}
	return names
}

var installedLLVM = sync.OnceValues(func() (*toolchain.LLVM, error) { return toolchain.Find(context.Background(), "") })

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// link builds a code object from LLVM IR.
func link(t testing.TB, arch, source string, flags ...string) *amdobj.Object {
	t.Helper()
	llvm := must(installedLLVM())(t)
	flags = append(flags, "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+arch, "-O2", "-filetype=obj")
	object := must(llvm.Run(t.Context(), "llc", []byte(source), flags...))(t)
	return must(amdobj.Read(must(llvm.Run(t.Context(), "ld.lld", object, "-shared", "--no-undefined", "/dev/stdin", "-o", "-"))(t)))(t)
}

func build(t testing.TB, arch, source string, flags ...string) *Program {
	t.Helper()
	return must(Load(t.Context(), link(t, arch, source, flags...)))(t)
}

// kernelText wraps a body that has the pointers %in and %out, and its work-item's number %id.
func kernelText(name, body string) string {
	return fmt.Sprintf(`define amdgpu_kernel void @%s(ptr addrspace(1) noalias %%in, ptr addrspace(1) noalias %%out) "amdgpu-flat-work-group-size"="1,256" {
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
%s
  ret void
}
`, name, body)
}

// launch runs a kernel of kernelText, and returns its output.
func launch(ctx context.Context, p *Program, d Dispatch, in []byte, outBytes int) ([]byte, Counts, error) {
	var (
		memory  Memory
		buffers [2][]byte
	)
	for i, size := range []int{len(in), outBytes} {
		address, err := memory.Alloc(size)
		if err == nil {
			buffers[i], err = memory.Bytes(address, size)
		}
		if err != nil {
			return nil, Counts{}, err
		}
		d.Args = binary.LittleEndian.AppendUint64(d.Args, address)
	}
	copy(buffers[0], in)
	counts, err := p.Launch(ctx, &memory, d)
	return buffers[1], counts, err
}

func oneBlock(kernel string, threads int) Dispatch {
	return Dispatch{Kernel: kernel, Grid: [3]int{1, 1, 1}, Block: [3]int{threads, 1, 1}}
}

func run(t testing.TB, p *Program, d Dispatch, in []byte, outBytes int) []byte {
	t.Helper()
	out, _, err := launch(t.Context(), p, d, in, outBytes)
	return must(out, err)(t)
}

// put and get access the ith number of that many bits.
func put(data []byte, i, bits int, x uint64) {
	copy(data[i*bits/8:][:bits/8], binary.LittleEndian.AppendUint64(nil, x))
}

func get(data []byte, i, bits int) uint64 {
	var word [8]byte
	copy(word[:], data[i*bits/8:][:bits/8])
	return binary.LittleEndian.Uint64(word[:])
}
