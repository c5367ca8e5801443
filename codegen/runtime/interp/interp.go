// Package interp is the device that needs nothing installed: its programs are
// IR text of any stage above the gpu dialect, and it evaluates them op by op.
package interp

import (
	"context"
	"fmt"
	"time"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/host"
	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Arch is the [runtime.Program.Arch] of the interpreter's programs.
const Arch = "interp"

type device struct {
	host.Memory
	threads int
}

// Open returns an interpreter that uses that many threads; 0 means GOMAXPROCS.
func Open(threads int) (runtime.Device, error) {
	threads, err := host.Threads(threads)
	if err != nil {
		return nil, err
	}
	return &device{threads: threads}, nil
}

func (d *device) Info() runtime.Info {
	return runtime.Info{Name: Arch, Product: "IR interpreter", Arch: Arch, Units: d.threads, Memory: host.Total(), Simulated: true}
}

type module struct {
	device    *device
	functions map[string]*ir.Op
}

func (d *device) Load(program *runtime.Program) (runtime.Module, error) {
	if program.Arch != Arch {
		return nil, program.WrongArch(Arch)
	}
	top, err := asm.Parse("<program>", program.Code, asm.Options{Dialects: dialects.All()})
	if err != nil {
		return nil, err
	}
	m := &module{d, map[string]*ir.Op{}}
	for _, f := range program.Functions {
		if m.functions[f.Name] = find(top.Op, f.Name); m.functions[f.Name] == nil {
			return nil, fmt.Errorf("the program's text defines no function %q", f.Name)
		}
	}
	return m, nil
}

// find returns the outermost function of that name which has a body, or nil.
func find(top *ir.Op, name string) *ir.Op {
	for modules := []*ir.Op{top}; len(modules) > 0; modules = modules[1:] {
		for op := range modules[0].Body().Ops() {
			if _, nested := ir.As[ir.Module](op); nested {
				modules = append(modules, op)
			} else if op.Attr(ir.SymbolName) == ir.StringAttr(name) && op.Body() != nil {
				return op
			}
		}
	}
	return nil
}

// Launch returns when the call has run. The function returns its results, or takes them as memrefs after its arguments.
func (m *module) Launch(ctx context.Context, call runtime.Call) error {
	if err := m.device.Check(call); err != nil {
		return err
	}
	f, op := call.Function, m.functions[call.Function.Name]
	if op == nil {
		return fmt.Errorf("the loaded program has no function %q", f.Name)
	}
	params := op.Body().NumArgs()
	if params != len(f.Args) && params != f.NumBuffers() {
		return op.Errorf("takes %d arguments, but the program gives it %d", params, len(f.Args))
	}
	t := transfer{ctx, call, m.device.threads}
	args := make([]eval.Value, params)
	for i := range args {
		var err error
		if args[i], err = t.read(i, op.Body().Arg(i).Type()); err != nil {
			return op.Locate(err)
		}
	}
	results, err := eval.Call(ctx, op, args...)
	if err != nil {
		return err
	}
	if params+len(results) != f.NumBuffers() {
		return op.Errorf("returns %d results, but the program expects %d", len(results), f.NumBuffers()-params)
	}
	for i := len(f.Args); i < f.NumBuffers(); i++ {
		var err error
		if i < params {
			err = t.write(i, op.Body().Arg(i).Type(), args[i])
		} else {
			err = t.write(i, op.Body().Last().Operand(i-params).Type(), results[i-params])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *module) Time(ctx context.Context, calls []runtime.Call, repeats int) ([]time.Duration, error) {
	return host.Time(ctx, m, calls, repeats)
}

func (m *module) Close() error { return nil }
