package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

// ErrNoFunction is the error for a module or a program that has no function at all.
var ErrNoFunction = errors.New("the input has no function")

var errNoModule = errors.New("there is no module")

// Entry returns the function of that name. An empty name means the only
// function, or else main, or else the only one that no other calls.
func Entry(m ir.Module, name string) (fn.Func, error) {
	if m.Op == nil {
		return fn.Func{}, errNoModule
	}
	all := functions(m)
	names, called := make([]string, len(all)), map[ir.Attr]bool{}
	for i, f := range all {
		names[i] = f.SymbolName()
		for op := range f.Walk() {
			called[op.Attr(fn.CalleeAttr)] = true
		}
	}
	i, err := choose(names, name, func(i int) bool { return !called[ir.Symbol(names[i])] })
	if err != nil {
		return fn.Func{}, err
	}
	return all[i], nil
}

// FunctionOf returns a program's function of that name. An empty name means the only one, or else main.
func FunctionOf(program *runtime.Program, name string) (*runtime.Function, error) {
	names := make([]string, len(program.Functions))
	for i, f := range program.Functions {
		names[i] = f.Name
	}
	i, err := choose(names, name, func(int) bool { return true })
	if err != nil {
		return nil, err
	}
	return &program.Functions[i], nil
}

// Signature returns the name, arguments and results that an [Entry] of m will have when it is compiled.
func Signature(m ir.Module, name string) (*runtime.Function, error) {
	entry, err := Entry(m, name)
	if err != nil {
		return nil, err
	}
	args, results, err := signature(entry)
	return &runtime.Function{Name: entry.SymbolName(), Args: args, Results: results}, err
}

// functions returns those with a body, outermost first. Of two with one name, only the first is listed.
func functions(m ir.Module) []fn.Func {
	var all []fn.Func
	seen := map[string]bool{}
	for modules := []ir.Module{m}; len(modules) > 0; modules = modules[1:] {
		for op := range modules[0].Body().Ops() {
			if nested, ok := ir.As[ir.Module](op); ok {
				modules = append(modules, nested)
			} else if f, ok := ir.As[fn.Func](op); ok && f.Body() != nil && !seen[f.SymbolName()] {
				all, seen[f.SymbolName()] = append(all, f), true
			}
		}
	}
	return all
}

func choose(names []string, name string, isRoot func(int) bool) (int, error) {
	if len(names) == 0 {
		return 0, ErrNoFunction
	}
	const listed = 10
	list := strings.Join(names[:min(len(names), listed)], ", ")
	if len(names) > listed {
		list += ", ..."
	}
	if i := slices.Index(names, cmp.Or(name, "main")); i >= 0 {
		return i, nil
	}
	if name != "" {
		return 0, fmt.Errorf("there is no function %q; there are: %s", name, list)
	}
	var roots []int
	for i := range names {
		if isRoot(i) || len(names) == 1 {
			roots = append(roots, i)
		}
	}
	if len(roots) != 1 {
		return 0, fmt.Errorf("there are %d functions, so one must be named (-fut): %s", len(names), list)
	}
	return roots[0], nil
}

// signature says how a function's arguments and results lie in memory. A memref argument marked convir.result is a result.
func signature(f fn.Func) (args, results []runtime.Tensor, err error) {
	inputs := f.Type().Inputs()
	for i, t := range slices.Concat(inputs, f.Type().Results()) {
		tensor, err := tensorOf(t)
		switch {
		case err != nil:
			return nil, nil, f.Errorf("has an argument or result of type %v: %v", t, err)
		case i < len(inputs) && f.ArgAttrs(i).Get(gpu.ResultAttr) == nil:
			args = append(args, tensor)
		default:
			results = append(results, tensor)
		}
	}
	return args, results, nil
}

func tensorOf(t ir.Type) (runtime.Tensor, error) {
	if shaped, ok := t.(migraphx.Shaped); ok {
		if err := shaped.Validate(); err != nil {
			return runtime.Tensor{}, err
		}
		return runtime.Tensor{Elem: shaped.Elem(), Shape: shaped.Shape(), Strides: shaped.Strides(), Len: shaped.FlatLen()}, nil
	}
	shape := ir.ShapeOf(t)
	switch memref, _ := t.(ir.MemRefType); {
	case ir.Bits(ir.ElemOf(t)) == 0:
		return runtime.Tensor{}, errors.New("only numbers and arrays of them can be passed")
	case slices.Contains(shape, ir.Dynamic):
		return runtime.Tensor{}, errors.New("dynamic shapes are not supported")
	case memref.Layout != nil:
		return runtime.Tensor{}, errors.New("a memref must have the identity layout")
	}
	return runtime.Tensor{Elem: ir.ElemOf(t), Shape: shape, Strides: eval.RowMajor(shape), Len: affine.Product(shape)}, nil
}
