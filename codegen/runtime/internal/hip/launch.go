package hip

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"structs"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/driver"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/lower/target"
)

func (g *gpu) Image(program *runtime.Program) ([]byte, error) {
	if t, err := target.Lookup(program.Arch); err != nil || t.Name != g.arch {
		return nil, program.WrongArch(g.arch)
	}
	if err := native.CheckELF(program.Code, elf.EM_AMDGPU); err != nil {
		return nil, err
	}
	return slices.Clone(program.Code), nil
}

func (g *gpu) Load(image []byte) (driver.Handle, error) {
	var module driver.Handle
	err := g.Call(g.loadModule, uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&image[0])))
	if version := int(image[elf.EI_ABIVERSION]) + 2; err != nil && version > g.codeObjectVersion() {
		err = fmt.Errorf("%w; the code object is version %d, and this runtime may need version %d", err, version, g.codeObjectVersion())
	}
	return module, err
}

// AllowShared has nothing to do: a kernel may always have all of the LDS.
func (g *gpu) AllowShared(driver.Handle, int) error { return nil }

// extra is the list by which hipModuleLaunchKernel takes a block of arguments.
type extra struct {
	_         structs.HostLayout
	bufferTag uintptr
	buffer    *runtime.Pointer
	sizeTag   uintptr
	size      *uintptr
	endTag    uintptr
}

// The values of HIP_LAUNCH_PARAM_*. The last is not CUDA's 0.
const (
	tagBuffer = 1
	tagSize   = 2
	tagEnd    = 3
)

func (g *gpu) Launch(kernel driver.Handle, launch *runtime.Launch, call runtime.Call, stream driver.Handle) error {
	// The spare element gives even a kernel without arguments a buffer.
	addresses := make([]runtime.Pointer, len(launch.Args)+1)
	for i, arg := range launch.Args {
		if arg.Map != nil {
			return errors.New("AMD GPUs have no tensor maps")
		}
		addresses[i] = call.Address(arg)
	}
	size := uintptr(len(launch.Args)) * unsafe.Sizeof(addresses[0])
	args := extra{bufferTag: tagBuffer, buffer: &addresses[0], sizeTag: tagSize, size: &size, endTag: tagEnd}
	grid, block := launch.Grid, launch.Block
	return g.Call(g.launch, kernel,
		uintptr(grid[0]), uintptr(grid[1]), uintptr(grid[2]), uintptr(block[0]), uintptr(block[1]), uintptr(block[2]),
		uintptr(launch.Shared), stream, 0, uintptr(unsafe.Pointer(&args)))
}

// Record launches afresh for each replay, which every release can do, unlike capturing a module's kernels in a graph.
func (g *gpu) Record(queue func(stream driver.Handle) error) (driver.Replay, error) {
	return driver.Replay{Queue: queue, Close: func() error { return nil }}, nil
}
