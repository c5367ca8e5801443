package array

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/codegen/internal/parallel"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

// Resident is a function's arguments, results and workspace in a device's
// memory. It serves any compilation of that function, one call at a time.
type Resident struct {
	Device runtime.Device

	results        []runtime.Tensor
	buffers        []runtime.Pointer // arguments, then results
	workspace      runtime.Pointer
	workspaceBytes int
}

// Upload copies args to the device and makes room for the results.
func Upload(device runtime.Device, fn *runtime.Function, args []Array) (*Resident, error) {
	if err := checkArgs(fn, args); err != nil {
		return nil, err
	}
	r := &Resident{Device: device, results: fn.Results}
	for i, t := range slices.Concat(fn.Args, fn.Results) {
		buffer, err := device.Alloc(max(t.Bytes(), 1))
		if err == nil {
			r.buffers = append(r.buffers, buffer)
			if i < len(args) {
				err = device.Write(buffer, args[i].Data)
			}
		}
		if err != nil {
			return nil, errors.Join(err, r.Free())
		}
	}
	return r, nil
}

func checkArgs(fn *runtime.Function, args []Array) error {
	if len(args) != len(fn.Args) {
		return fmt.Errorf("@%s takes %d arguments, but was given %d", fn.Name, len(fn.Args), len(args))
	}
	describe := func(t runtime.Tensor, bytes int) string {
		return fmt.Sprintf("%s of %v with strides %s in %d bytes", ir.FormatShape(t.Shape), t.Elem, ir.FormatShape(t.Strides), bytes)
	}
	for i, t := range fn.Args {
		if got, want := describe(args[i].Tensor, len(args[i].Data)), describe(t, t.Bytes()); got != want {
			return fmt.Errorf("argument %d of @%s is %s, but must be %s", i, fn.Name, got, want)
		}
	}
	return nil
}

// Call returns a call of fn on these buffers. It may move the workspace, which ends the use of earlier calls.
func (r *Resident) Call(fn *runtime.Function) (runtime.Call, error) {
	if fn.Workspace > r.workspaceBytes {
		if err := r.freeWorkspace(); err != nil {
			return runtime.Call{}, err
		}
		workspace, err := r.Device.Alloc(fn.Workspace)
		if err != nil {
			return runtime.Call{}, err
		}
		r.workspace, r.workspaceBytes = workspace, fn.Workspace
	}
	return runtime.Call{Function: fn, Buffers: r.buffers, Workspace: r.workspace}, nil
}

// FillResults sets every byte of the results.
func (r *Resident) FillResults(value byte) error {
	for i, t := range r.results {
		if err := r.Device.Fill(r.result(i), value, t.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// Download waits for the device and returns the results.
func (r *Resident) Download() ([]Array, error) {
	if err := r.Device.Wait(0); err != nil {
		return nil, err
	}
	results := make([]Array, len(r.results))
	for i, t := range r.results {
		var err error
		if results[i], err = New(t); err != nil {
			return nil, err
		}
		touch(results[i].Data)
		if err := r.Device.Read(results[i].Data, r.result(i)); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// touch has all cores take the page faults of fresh memory, which would otherwise slow a copy several times over.
func touch(data []byte) {
	const page, chunk = 4 << 10, 4 << 20
	parallel.Chunks(len(data), chunk, func(from, to int) {
		for i := from; i < to; i += page {
			data[i] = 0
		}
	})
}

func (r *Resident) result(i int) runtime.Pointer { return r.buffers[len(r.buffers)-len(r.results)+i] }

// Free gives the memory back.
func (r *Resident) Free() error {
	err := r.freeWorkspace()
	for _, buffer := range r.buffers {
		err = errors.Join(err, r.Device.Free(buffer))
	}
	r.buffers = nil
	return err
}

func (r *Resident) freeWorkspace() error {
	if r.workspaceBytes == 0 {
		return nil
	}
	workspace := r.workspace
	r.workspace, r.workspaceBytes = 0, 0
	return r.Device.Free(workspace)
}

// Buffers returns the addresses of the arguments, then the results.
func (r *Resident) Buffers() []runtime.Pointer { return r.buffers }
