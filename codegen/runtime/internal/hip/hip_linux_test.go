package hip

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/convir/convir/codegen/internal/toolchain"
	"github.com/convir/convir/codegen/runtime"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
	"github.com/convir/convir/ir"
)

// TestRealLibraryWithoutGPU also shows that AMD's library has every function that is bound.
func TestRealLibraryWithoutGPU(t *testing.T) {
	t.Setenv("HIP_VISIBLE_DEVICES", "-1")
	_, err := Open(0)
	if _, ok := errors.AsType[*runtime.UnavailableError](err); !ok {
		t.Errorf("%v is no UnavailableError", err)
	}
	Fails(t, err, "finds no GPU", "/dev/kfd")
}

func TestStandIn(t *testing.T) {
	folder := t.TempDir()
	if out, err := exec.Command("../../../internal/hipstandin/build", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("CONVIR_HIP_LIBRARY", "")
	t.Setenv("STANDIN_GPUS", "gfx90a:sramecc+:xnack-,gfx1100,gfx803,vega")
	for release, version := range map[string]int{"rocm5": 4, "rocm6": 5, "rocm7": 5} {
		t.Setenv("ROCM_PATH", filepath.Join(folder, release))
		t.Run(release, func(t *testing.T) { testRelease(t, version) })
	}
	t.Setenv("ROCM_PATH", filepath.Join(folder, "rocm5"))
	t.Run("memory", func(t *testing.T) { Memory(t, Must(Open(1))) })
	t.Run("errors", testErrors)
}

// testRelease drives two different GPUs at once, from goroutines that wander between threads.
func testRelease(t *testing.T, version int) {
	var group errgroup.Group
	for ordinal, want := range []runtime.Info{{Arch: "gfx90a", Units: 8}, {Arch: "gfx1100", Units: 16}} {
		want.Name, want.Product = fmt.Sprintf("hip:%d", ordinal), fmt.Sprintf("Simulated stand-in %d", ordinal)
		want.Memory, want.CodeObjectVersion = 16<<30, version
		device := Keep(t, Must(Open(ordinal)))
		if got := device.Info(); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		program := quadruple(t, want.Arch, version)
		for range 3 {
			group.Go(func() error { return checkQuadruple(t, device, program) })
		}
	}
	OK(t, group.Wait())
	for ordinal, want := range map[int]string{2: `unknown architecture "gfx803"`, 3: `gives "vega"`, 4: "the last GPU is hip:3"} {
		_, err := Open(ordinal)
		Fails(t, err, want)
	}
}

const elements = 128

// quadruple doubles its argument into the workspace, as a setup, and that into its result.
func quadruple(t *testing.T, arch string, version int) *runtime.Program {
	llvm := Must(toolchain.Find(t.Context(), ""))
	object, linked := filepath.Join(t.TempDir(), "add.o"), filepath.Join(t.TempDir(), "add.hsaco")
	Must(llvm.Run(t.Context(), "llc", nil, "testdata/add.ll", "-mcpu="+arch, fmt.Sprint("--amdhsa-code-object-version=", version), "-filetype=obj", "-o", object))
	Must(llvm.Run(t.Context(), "ld.lld", nil, "-shared", object, "-o", linked))
	tensors := []runtime.Tensor{{Elem: ir.I32, Len: elements}}
	x, twice, y := runtime.KernelArg{Buffer: 0}, runtime.KernelArg{Buffer: runtime.InWorkspace, Offset: 256}, runtime.KernelArg{Buffer: 1}
	grid, block := [3]int{1, elements / 64, 1}, [3]int{64, 1, 1}
	return &runtime.Program{Arch: arch, Code: Must(os.ReadFile(linked)), Functions: []runtime.Function{{
		Name: "main", Args: tensors, Results: tensors, Workspace: 256 + 4*elements,
		Launches: []runtime.Launch{
			{Kernel: "add", Grid: grid, Block: block, Args: []runtime.KernelArg{x, x, twice}, Setup: true},
			{Kernel: "add", Grid: grid, Block: block, Args: []runtime.KernelArg{twice, twice, y}},
		},
	}}}
}

func callOf(device runtime.Device, program *runtime.Program) runtime.Call {
	f := &program.Functions[0]
	return runtime.Call{
		Function: f, Workspace: Must(device.Alloc(f.Workspace)),
		Buffers: []runtime.Pointer{Must(device.Alloc(4 * elements)), Must(device.Alloc(4 * elements))},
	}
}

func checkQuadruple(t *testing.T, device runtime.Device, program *runtime.Program) error {
	module, call, data := Must(device.Load(program)), callOf(device, program), make([]byte, 4*elements)
	for i := range elements {
		ir.Store(ir.I32, data, i, ir.Scalar(i))
	}
	x, y := call.Buffers[0], call.Buffers[1]
	// The prepared calls must find the workspace as the first call left it, since the argument is gone by then.
	err := errors.Join(device.Write(x, data), module.Launch(t.Context(), call), device.Fill(x, 0, len(data)), device.Fill(y, 0, len(data)))
	call.Prepared = true
	if times := Must(module.Time(t.Context(), []runtime.Call{call}, 2)); len(times) != 2 || times[1] <= 0 {
		return fmt.Errorf("two passes took %v", times)
	}
	err = errors.Join(err, device.Read(data, y), module.Close())
	for i := range elements {
		if got := ir.Load(ir.I32, data, i).Int(); got != int64(4*i) {
			return errors.Join(err, fmt.Errorf("element %d is %d", i, got))
		}
	}
	return err
}

func testErrors(t *testing.T) {
	device, program := Keep(t, Must(Open(0))), quadruple(t, "gfx90a", 4)
	for want, refused := range map[string]*runtime.Program{
		"hipErrorNoBinaryForGpu (209); the code object is version 5, and this runtime may need version 4": quadruple(t, "gfx90a", 5),
		"compiled for gfx942, but this device needs one for gfx90a":                                       {Arch: "gfx942", Code: program.Code},
		"not a whole ELF file": {Arch: "gfx90a", Code: program.Code[:len(program.Code)-1]},
		`kernel "gone": hipModuleGetFunction failed with hipErrorNotFound`: {
			Arch: "gfx90a", Code: program.Code, Functions: []runtime.Function{{Launches: []runtime.Launch{{Kernel: "gone"}}}},
		},
	} {
		_, err := device.Load(refused)
		Fails(t, err, want)
	}
	module, call := Must(device.Load(program)), callOf(device, program)
	launch := &call.Function.Launches[0]
	sound := *launch
	for want, spoil := range map[string]func(){
		"hipErrorInvalidConfiguration": func() { launch.Grid[2] = 0 },
		"hipErrorLaunchFailure":        func() { launch.Block[0] = 128 },
		"hipErrorInvalidValue":         func() { launch.Args = launch.Args[:2] },
		"hipErrorIllegalAddress":       func() { launch.Grid[1]++ },
	} {
		*launch = sound
		spoil()
		Fails(t, errors.Join(module.Launch(t.Context(), call), device.Wait(0)), want)
	}
}
