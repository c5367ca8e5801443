// Package togpu lowers linalg on tensors to kernels and their launches.
//
// A function is fused into tasks. Each contraction among them gets a plan, which
// rules both its kernels and how they are launched; any other task gets the plain kernel.
package togpu

import (
	"context"
	"errors"
	"fmt"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/passes"
)

// Pass is --linalg-to-gpu.
type Pass struct {
	Arch       string `option:"arch"        help:"the target, such as gfx942, sm_90 or host; by default the module's own arch attribute"`
	Units      int    `option:"units"       help:"compute units or threads to plan for; by default the target's"`
	PerfConfig string `option:"perf-config" help:"the plan for every contraction; by default each op's perf_config, or the cost model's choice"`
	Constants  []int  `option:"constants"   help:"arguments that are the same in every call, and so may be packed once"`
	Function   string `option:"function"    help:"the only function to keep; by default all"`
	// Plans returns the tuned plan for a [Problem.Key], or "". It may be nil.
	Plans func(key string) string
}

// Info describes the pass.
func (Pass) Info() passes.Info {
	return passes.Info{
		Name:    "linalg-to-gpu",
		Summary: "Fuse linalg on tensors into kernels and their launches",
		Doc: "Calls are inlined. Each function then takes a memref for each argument and result, " +
			"and launches kernels of a new gpu.module. Nested modules are left alone.",
	}
}

// Run lowers the functions of a module. After an error the module is as it was.
func (p Pass) Run(ctx context.Context, op *ir.Op) error {
	m, ok := ir.As[ir.Module](op)
	if !ok {
		return op.Errorf("is not a module, which linalg-to-gpu needs")
	}
	t, functions, err := p.analyze(ctx, m)
	if err != nil {
		return err
	}
	sequences := make([][]step, len(functions))
	for i, f := range functions {
		if sequences[i], err = p.schedule(ctx, f.Tasks, t); err != nil {
			return err
		}
	}
	for old := range m.Body().Ops() {
		if old.Def() == fn.FuncOp {
			old.Erase()
		}
	}
	out := newOutput(m, functions)
	for i, f := range functions {
		out.add(f, sequences[i])
	}
	gpu.MarkContainer(m, t.Name)
	return nil
}

// function is a function's op with its tasks.
type function struct {
	op fn.Func
	*fuse.Function
}

func (p Pass) analyze(ctx context.Context, m ir.Module) (target.Target, []function, error) {
	var symbols ir.Symbols
	var functions []function
	for op := range m.Body().Ops() {
		f, ok := ir.As[fn.Func](op)
		if !ok || f.Body() == nil || p.Function != "" && p.Function != f.SymbolName() {
			continue
		}
		tasks, err := fuse.Analyze(ctx, op, &symbols, p.Constants)
		if err != nil {
			return target.Target{}, nil, err
		}
		functions = append(functions, function{f, tasks})
	}
	if len(functions) == 0 && p.Function != "" {
		return target.Target{}, nil, fmt.Errorf("the module has no function %v", ir.Symbol(p.Function))
	}
	t, err := p.target(m, functions)
	return t, functions, err
}

// target returns the target that the options name, or else the module or one of its functions.
func (p Pass) target(m ir.Module, functions []function) (target.Target, error) {
	name := p.Arch
	if name == "" {
		name = ArchOf(m)
	}
	if name == "" {
		return target.Target{}, errors.New("no target: give an arch, such as gfx942, sm_90 or host")
	}
	t, err := target.Lookup(name)
	if p.Units < 0 || p.Units > maxUnits {
		return t, fmt.Errorf("units is %d but must lie from 0 to %d", p.Units, maxUnits)
	}
	for _, f := range functions {
		if units := max(f.op.IntAttr("rock.num_cu"), f.op.IntAttr("num_cu")); units > 0 && units <= maxUnits && t.Vendor == target.AMD {
			t.Units = units
		}
	}
	if p.Units > 0 {
		t.Units = p.Units
	}
	return t, err
}

const maxUnits = 1 << 12

// ArchOf returns the architecture that a module or one of its functions names, in any of rocMLIR's spellings, or "".
func ArchOf(m ir.Module) string {
	for op := range m.Walk() {
		for _, name := range []string{gpu.ArchAttr, "rock.arch", "arch", "mhal.arch", "xmodel.arch"} {
			if arch := op.TextAttr(name); arch != "" && op.Has(ir.Isolated) {
				return arch
			}
		}
	}
	return ""
}
