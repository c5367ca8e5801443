package fuse

import (
	"cmp"
	"context"
	"slices"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/mhal"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// graph collects tasks while it walks a function in program order.
type graph struct {
	ctx     context.Context
	symbols *ir.Symbols
	tasks   []*Task
	loc     ir.Location // of the op being visited
	visited int         // ops so far
	depth   int         // of calls
}

// scope holds the arrays of one call.
type scope map[*ir.Value]*array

// Analyze returns the tasks of a function on tensors. constants lists the
// arguments that are the same in every call.
func Analyze(ctx context.Context, f *ir.Op, symbols *ir.Symbols, constants []int) (*Function, error) {
	g := &graph{ctx: ctx, symbols: symbols, loc: f.Loc}
	var result Function
	var args []*array
	for i, arg := range f.Body().Args() {
		b, err := bufferFor(f, arg.Type())
		if err != nil {
			return nil, err
		}
		b.Constant = slices.Contains(constants, i)
		result.Args, args = append(result.Args, b), append(args, arrayIn(b, arg.Type(), 0))
	}
	returned, err := g.call(f, args)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	for i, a := range returned {
		b, err := bufferFor(f, f.Body().Last().Operand(i).Type())
		if err != nil {
			return nil, err
		}
		result.Results = append(result.Results, b)
		g.store(g.piecesOf(a), b, affine.Linearize(pointOf(a.shape), a.shape))
	}
	result.Tasks = liveTasks(g.tasks, result.Results)
	return &result, nil
}

func bufferFor(f *ir.Op, t ir.Type) (*Buffer, error) {
	if _, isTensor := t.(ir.TensorType); !isTensor && ir.Bits(t) == 0 || ir.ElemOf(t) == ir.Index {
		remedy := ""
		switch t.(type) {
		case ir.MemRefType:
			remedy = "; once bufferized, a function runs only on the interp device"
		case ir.TensorType:
		default:
			remedy = "; lower it to linalg first"
		}
		return nil, f.Errorf("has %v in its signature, but kernels are made from functions on tensors of integers and floats%s", t, remedy)
	}
	if err := checkShape(f, t); err != nil {
		return nil, err
	}
	return &Buffer{Elem: ir.ElemOf(t), Len: affine.Product(ir.ShapeOf(t))}, nil
}

func checkShape(op *ir.Op, t ir.Type) error {
	if _, isTensor := t.(ir.TensorType); !isTensor && ir.Bits(t) == 0 {
		return op.Errorf("works on %v, but kernels are made from tensors and scalars", t)
	}
	if slices.ContainsFunc(ir.ShapeOf(t), func(size int) bool { return size < 1 }) {
		return op.Errorf("works on %v, but kernels need static sizes of at least 1", t)
	}
	return nil
}

func (g *graph) add(t *Task) int {
	t.Loc = g.loc
	g.tasks = append(g.tasks, t)
	return len(g.tasks) - 1
}

func (g *graph) call(f *ir.Op, args []*array) ([]*array, error) {
	return inline(g, f, args, g.runnerIn(scope{}))
}

func (g *graph) runnerIn(s scope) runner[*array] {
	return func(b *ir.Block, args []*array) ([]*array, error) {
		for i, a := range args {
			s[b.Arg(i)] = a
		}
		for op := b.First(); op != b.Last(); op = op.Next() {
			g.loc = op.Loc
			results, err := g.visit(op, s)
			if err = cmp.Or(err, g.count()); err != nil {
				return nil, op.Locate(err)
			}
			for i, a := range results {
				s[op.Result(i)] = a
			}
		}
		return s.arrays(b.Last().Operands()), b.Last().Locate(g.count())
	}
}

func (s scope) arrays(values []*ir.Value) []*array {
	arrays := make([]*array, len(values))
	for i, v := range values {
		arrays[i] = s[v]
	}
	return arrays
}

// visit returns the arrays of op's results.
func (g *graph) visit(op *ir.Op, s scope) ([]*array, error) {
	for _, result := range op.Results() {
		if result.Type() == mhal.Token && op.Def() == mhal.LaunchOp {
			continue
		}
		if err := checkShape(op, result.Type()); err != nil {
			return nil, err
		}
	}
	switch view := op.Def().View(op).(type) {
	case fn.Call:
		return g.call(g.symbols.Lookup(op, view.Callee()), s.arrays(op.Operands()))
	case mhal.Launch:
		results, err := g.call(g.symbols.Lookup(op, view.Callee()), s.arrays(view.Args()))
		return append([]*array{nil}, results...), err // tasks run in order, so the token says nothing
	case mhal.Await:
		return nil, nil
	case scf.For:
		bounds := []Formula{s[view.Lower()].formula, s[view.Upper()].formula, s[view.Step()].formula}
		return unroll(view, bounds, s.arrays(view.Inits()), func(i Constant) *array { return arrayOf(i.Type(), i, 0) }, g.runnerIn(s))
	case scf.If:
		return branch(view, g.runnerIn(s), func(then, otherwise *array) *array {
			p, point := newPayload(g, s, nil), pointOf(then.shape)
			chosen := selected(p.read(s[op.Operand(0)], nil), p.read(then, point), p.read(otherwise, point))
			return then.withFormula(chosen, p.ready)
		})
	case linalg.Structured:
		return g.structured(view, s)
	}
	a, err := g.value(op, s)
	return []*array{a}, err
}

// liveTasks drops the stores that nothing reads, and the tasks that have no others.
func liveTasks(tasks []*Task, results []*Buffer) []*Task {
	needed := map[*Buffer]bool{}
	for _, b := range results {
		needed[b] = true
	}
	var live []*Task
	for _, t := range slices.Backward(tasks) {
		wanted := slices.DeleteFunc(slices.Clone(t.Stores), func(s Store) bool { return !needed[s.Buffer] })
		if len(wanted) == 0 {
			continue
		}
		if !t.InPlace { // or it may itself read what nothing else does
			t.Stores = wanted
		}
		live = append(live, t.Normalized())
		for _, b := range t.Reads() {
			needed[b] = true
		}
	}
	slices.Reverse(live)
	return live
}
