package cuda

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/sebdah/goldie/v2"
	"golang.org/x/sync/errgroup"

	"github.com/convir/convir/codegen/runtime"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
	"github.com/convir/convir/ir"
)

func TestStandIn(t *testing.T) {
	include := cmp.Or(os.Getenv("CONVIR_CUDA_INCLUDE"), "testdata")
	t.Setenv("CONVIR_CUDA_LIBRARY", Library(t, "-D_GNU_SOURCE", "-I", include, "testdata/standin.c"))
	t.Setenv("CONVIR_NO_OVERLAP", "")
	for name, test := range map[string]func(*testing.T){
		"memory":   func(t *testing.T) { Memory(t, open(t)) },
		"identity": testIdentity, "absence": testAbsence, "launches": testLaunches, "errors": testErrors, "goroutines": testGoroutines,
	} {
		t.Setenv("STANDIN_TRACE", filepath.Join(t.TempDir(), "trace"))
		t.Run(name, test)
	}
}

func open(t *testing.T) runtime.Device { return Keep(t, Must(Open(1))) }

func testIdentity(t *testing.T) {
	for capability, arch := range map[string]string{"80": "sm_80", "87": "sm_86", "89": "sm_89", "90": "sm_90", "100": "sm_89", "120": "sm_89"} {
		t.Setenv("STANDIN_CAPABILITY", capability)
		device := open(t)
		want := runtime.Info{Name: "cuda:1", Product: "Stand-in 1", Arch: arch, Units: 132, Memory: 80 << 30}
		if got := device.Info(); got != want {
			t.Errorf("capability %s: got %+v, want %+v", capability, got, want)
		}
		OK(t, device.Close())
	}
}

func testAbsence(t *testing.T) {
	for _, c := range []struct{ setting, value, want string }{
		{"STANDIN_GPUS", "0", "finds no GPU"},
		{"STANDIN_GPUS", "1", "the last GPU is cuda:0"},
		{"STANDIN_VERSION", "12020", "the driver is for CUDA 12.2; install"},
		{"STANDIN_CAPABILITY", "75", "compute capability 7.5"},
		{"CONVIR_CUDA_LIBRARY", "/no/libcuda.so", "/no/libcuda.so was not found"},
		{"CONVIR_CUDA_LIBRARY", "libm.so.6", `has no function "cuDriverGetVersion"`},
	} {
		t.Run(c.setting, func(t *testing.T) {
			t.Setenv(c.setting, c.value)
			_, err := Open(1)
			if _, ok := errors.AsType[*runtime.UnavailableError](err); !ok {
				t.Errorf("%v is no UnavailableError", err)
			}
			Fails(t, err, c.want)
		})
	}
}

// example has a launch that sets up, and one with a tensor map of each kind, small and large.
func example() (*runtime.Program, runtime.Call) {
	image := &runtime.TensorMap{
		ElemBytes: 2, Dims: []int{64, 32, 16, 2}, Strides: []int{128, 4096, 65536}, Steps: []int{1, 2, 3, 1},
		Swizzle: 128, Box: []int{64, 256}, Lower: []int{-1, -2}, Upper: []int{-3, 4},
	}
	filter := &runtime.TensorMap{ElemBytes: 4, Dims: []int{8, 9}, Strides: []int{32}, Steps: []int{1, 1}, Swizzle: 32, Box: []int{8, 3}}
	row := &runtime.TensorMap{ElemBytes: 8, Dims: []int{8}, Steps: []int{1}, Box: []int{2}}
	tensor := runtime.Tensor{Elem: ir.F16, Len: 1 << 16}
	program := &runtime.Program{Arch: "sm_90", Code: []byte("pp mmmp"), Functions: []runtime.Function{{
		Name: "main", Args: []runtime.Tensor{tensor}, Results: []runtime.Tensor{tensor}, Workspace: 1024,
		Launches: []runtime.Launch{{
			Kernel: "pp", Grid: [3]int{1, 2, 3}, Block: [3]int{4, 5, 6}, Setup: true,
			Args: []runtime.KernelArg{{Buffer: 0, Offset: 16}, {Buffer: runtime.InWorkspace, Offset: 256}},
		}, {
			Kernel: "mmmp", Grid: [3]int{132, 1, 1}, Block: [3]int{384, 1, 1}, Shared: 227 << 10, Overlaps: true,
			Args: []runtime.KernelArg{{Map: image}, {Buffer: runtime.InWorkspace, Offset: 256, Map: filter}, {Map: row}, {Buffer: 1}},
		}},
	}}}
	// The pointers are the caller's own: the device never allocated them.
	return program, runtime.Call{Function: &program.Functions[0], Buffers: []runtime.Pointer{0x7a00000000, 0x7b00000000}, Workspace: 0x7c00000000}
}

func testLaunches(t *testing.T) {
	program, call := example()
	device := open(t)
	module := Must(device.Load(program))
	OK(t, module.Launch(t.Context(), call))
	prepared := call
	prepared.Prepared = true
	times := Must(module.Time(t.Context(), []runtime.Call{call, prepared}, 2))
	if want := 750 * time.Microsecond; !slices.Equal(times, []time.Duration{want, want}) {
		t.Errorf("three kernels took %v, want %v twice", times, want)
	}
	OK(t, device.Close())
	OK(t, module.Close())

	t.Setenv("CONVIR_NO_OVERLAP", "1")
	t.Setenv("STANDIN_VERSION", "13020")
	device = open(t)
	prepared.Stream = 0x77
	OK(t, Must(device.Load(program)).Launch(t.Context(), prepared))
	OK(t, device.Wait(prepared.Stream))
	goldie.New(t).Assert(t, "launches", Must(os.ReadFile(os.Getenv("STANDIN_TRACE"))))
}

func testErrors(t *testing.T) {
	device := open(t)
	load := func(change func(*runtime.Program)) error {
		program, _ := example()
		change(program)
		_, err := device.Load(program)
		return err
	}
	Fails(t, load(func(p *runtime.Program) { p.Code = []byte("bad text") }), "cuda:1", "CUDA_ERROR_INVALID_PTX (218): in words", "line 1; error: bad text")
	Fails(t, load(func(p *runtime.Program) { p.Code = []byte("pp") }), `kernel "mmmp"`, "CUDA_ERROR_NOT_FOUND")
	Fails(t, load(func(p *runtime.Program) { p.Functions[0].Launches[0].Shared = 1 << 20 }), "1048576 bytes of shared memory")
	Fails(t, load(func(p *runtime.Program) { p.Arch = "gfx942" }), "compiled for gfx942")
	OK(t, load(func(p *runtime.Program) { p.Arch = "sm_80" }))

	program, call := example()
	program.Code = []byte("px mmmp")
	launches := call.Function.Launches
	launches[0].Kernel = "px"
	module := Must(device.Load(program))
	OK(t, module.Launch(t.Context(), call))
	Fails(t, device.Wait(0), "CUDA_ERROR_ILLEGAL_ADDRESS")

	call.Prepared, launches[1].Args[0].Offset = true, 8
	_, err := module.Time(t.Context(), []runtime.Call{call}, 1)
	Fails(t, err, "argument 0, the tensor map", "cuTensorMapEncodeIm2col")
	call.Buffers[1] += 4
	Fails(t, module.Launch(t.Context(), call), "buffer 1", "multiple of 16")
	OK(t, module.Close())
	Fails(t, module.Launch(t.Context(), call), "closed")
}

// The stand-in holds each slow load until four are under way, so this ends only if loads run side by side.
func testGoroutines(t *testing.T) {
	device := open(t)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			program, call := example()
			program.Code = append(program.Code, " slow"...)
			module := Must(device.Load(program))
			_, err := module.Time(t.Context(), []runtime.Call{call}, 3)
			return errors.Join(err, module.Launch(t.Context(), call), device.Free(Must(device.Alloc(8))), module.Close())
		})
	}
	OK(t, group.Wait())
}
