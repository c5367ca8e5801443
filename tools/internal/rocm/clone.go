package rocm

import (
	"cmp"
	"slices"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/mhal"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/togpu"
)

// rocMLIR's names for the parts of a clone harness.
const (
	kernelModuleName = "__xmodule_"
	kernelModuleAttr = "mhal.module"
	archAttr         = "mhal.arch"
	functionArchAttr = "rock.arch"
	kernelAttr       = "rock.kernel"
	formerKernelAttr = "kernel"
)

// kernelModules returns the nested modules that are meant for a device.
func kernelModules(m ir.Module) []ir.Module {
	var modules []ir.Module
	for op := range m.Body().Ops() {
		if nested, ok := ir.As[ir.Module](op); ok && op.Attr(kernelModuleAttr) != nil {
			modules = append(modules, nested)
		}
	}
	return modules
}

func lookup(in *ir.Op, name string) *ir.Op { return new(ir.Symbols).Lookup(in, ir.Symbol(name)) }

// addCloneHarness keeps a function as the reference, and adds a wrapper that calls it and a copy for the device.
func addCloneHarness(m ir.Module, name, arch string) error {
	f, err := build.Entry(m, name)
	if err != nil {
		return err
	}
	wrapperName := f.SymbolName() + "_wrapper"
	if taken := lookup(m.Op, wrapperName); taken != nil {
		return taken.Errorf("has the name that the harness needs for its wrapper")
	}
	t := f.Type()
	for i := range t.Inputs() {
		f.SetArgAttrs(i, f.ArgAttrs(i).With("mhal.read_access", ir.UnitAttr{}))
	}
	for i := range t.Results() {
		f.SetResultAttrs(i, f.ResultAttrs(i).With("mhal.write_access", ir.UnitAttr{}))
	}
	wrapper := fn.NewFunc(ir.AtEnd(m.Body(), f.Loc), wrapperName, t)
	b := ir.AtEnd(wrapper.Body(), f.Loc)
	fn.NewReturn(b, fn.NewCall(b, f.SymbolName(), t.Results(), wrapper.Body().Args()...).Results()...)
	return addKernelModule(m, f, arch)
}

// addKernelModule copies f, and all that it calls, into a new nested module.
func addKernelModule(m ir.Module, f fn.Func, arch string) error {
	switch taken := lookup(m.Op, kernelModuleName); {
	case taken != nil:
		return taken.Errorf("is a kernel module, so the input has a clone harness already")
	case f.Parent() != m.Op:
		return f.Errorf("is in a nested module, but the function under test must be at the top")
	case build.HasKernels(m):
		return f.Errorf("is lowered to kernels, so it cannot serve as a reference; add the harness before the kernel pipeline")
	}
	kernels := ir.NewModule(f.Loc)
	kernels.SetAttr(ir.SymbolName, ir.StringAttr(kernelModuleName))
	kernels.SetAttr(kernelModuleAttr, ir.UnitAttr{})
	for _, needed := range withCallees(f.Op) {
		kernels.Body().Append(needed.Clone(nil))
	}
	retarget(kernels, cmp.Or(arch, togpu.ArchOf(m)))
	m.Body().Append(kernels.Op)

	kernel := kernels.Body().First()
	kernel.SetAttr("original_func", ir.Symbol(f.SymbolName()))
	if f.Attr(kernelAttr) == nil && f.Attr(formerKernelAttr) == nil {
		kernel.SetAttr(kernelAttr, ir.UnitAttr{})
	}
	f.SetAttr(kernelAttr, nil)
	f.SetAttr(formerKernelAttr, nil)
	return nil
}

// retarget names the target on a module, and on all within it that named one. Kernels that are built keep theirs.
func retarget(m ir.Module, arch string) {
	if arch == "" || build.HasKernels(m) {
		return
	}
	m.SetAttr(archAttr, ir.StringAttr(arch))
	for op := range m.Body().Ops() {
		for _, attr := range []string{functionArchAttr, "arch", archAttr} {
			if op.Def() == fn.FuncOp && op.Attr(attr) != nil {
				op.SetAttr(attr, ir.StringAttr(arch))
			}
		}
	}
	for _, kernels := range kernelModules(m) {
		retarget(kernels, arch)
	}
}

// withCallees returns f, and then the functions that it reaches.
func withCallees(f *ir.Op) []*ir.Op {
	var symbols ir.Symbols
	all, seen := []*ir.Op{f}, map[*ir.Op]bool{f: true, nil: true}
	for i := 0; i < len(all); i++ {
		for op := range all[i].Walk() {
			if name, ok := op.Attr(fn.CalleeAttr).(ir.SymbolAttr); ok {
				if callee := symbols.Lookup(op, name); !seen[callee] {
					all, seen[callee] = append(all, callee), true
				}
			}
		}
	}
	return all
}

// underTest returns the function that f stands for, which is f itself unless it is a
// wrapper, and the kernel module with that function's copy. The module's Op is nil if there is no copy.
func underTest(m ir.Module, f fn.Func) (fn.Func, ir.Module) {
	for _, candidate := range []fn.Func{f, wrapped(f)} {
		for _, kernels := range kernelModules(m) {
			if lookup(kernels.Op, candidate.SymbolName()) != nil {
				return candidate, kernels
			}
		}
	}
	return f, ir.Module{}
}

// wrapped returns the function to which f hands its arguments, if it does nothing else, and otherwise f.
func wrapped(f fn.Func) fn.Func {
	first := f.Body().First()
	args, results := first.Operands(), first.Results()
	if launch, ok := ir.As[mhal.Launch](first); ok {
		args, results = launch.Args(), launch.Outputs()
	} else if first.Def() != fn.CallOp {
		return f
	}
	callee := fn.Func{Op: new(ir.Symbols).Lookup(first, fn.Call{Op: first}.Callee())}
	if !slices.Equal(args, f.Body().Args()) || !slices.Equal(results, f.Body().Last().Operands()) || callee.Body() == nil {
		return f
	}
	return callee
}
