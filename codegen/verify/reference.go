package verify

import (
	"context"
	"math"
	"slices"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/internal/parallel"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/verify/internal/bounds"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// reference is two independent answers: the value of each element, from the
// source's own ops, and its tolerance, from their lowering to linalg.
type reference struct {
	args     []array.Array
	results  []*expected
	longSums bool
	// plain holds the plain kernel's results, once it has run.
	plain []array.Array
}

// expected is the reference for one result. Its functions take a position.
type expected struct {
	count  int
	value  func(int) ir.Scalar
	span   func(int) bounds.Span
	isGap  func(int) bool
	sample sample
	values []ir.Scalar // at the sample's positions
}

func newReference(ctx context.Context, m ir.Module, fn *runtime.Function, args []array.Array) (*reference, error) {
	entry, err := build.Entry(m, fn.Name)
	if err != nil {
		return nil, err
	}
	source := entry.Op
	if slices.ContainsFunc(source.Body().Args(), func(v *ir.Value) bool { _, is := v.Type().(ir.MemRefType); return is }) {
		return nil, source.Errorf("works on memrefs, so it has no reference; verify the migraphx or linalg function that it came from")
	}
	values, err := eval.Call(ctx, source, arguments(source, args)...)
	if err != nil {
		return nil, err
	}
	linalg, err := build.Linalg(ctx, m)
	if err != nil {
		return nil, err
	}
	lowered, err := build.Entry(linalg, fn.Name)
	if err != nil {
		return nil, err
	}
	// Sums that hand-written linalg keeps in a narrow type may be kept so. Those of a migraphx op may not, however it was lowered.
	tolerance, err := bounds.Of(ctx, lowered.Op, arguments(lowered.Op, args), entry.Type() == lowered.Type())
	if err != nil {
		return nil, err
	}
	r := &reference{args: args, longSums: tolerance.LongestSum >= bounds.LongSum}
	for i, t := range fn.Results {
		layout := array.Array{Tensor: t}
		e := &expected{count: layout.Count(), value: func(int) ir.Scalar { return values[i].Scalar }}
		e.span = func(position int) bounds.Span { return tolerance.Results[i](layout.Offset(position)) }
		// The gaps of a shaped type follow from its strides, and no lowering may add to them.
		e.isGap = func(int) bool { return false }
		if tensor := values[i].Tensor; tensor != nil && isFlat(source.Body().Last().Operand(i)) {
			gaps := bounds.Gaps(lowered.Op, i)
			e.isGap = func(position int) bool { return gaps(layout.Offset(position)) }
			e.value = func(position int) ir.Scalar { return tensor.At(layout.Offset(position)) }
		} else if tensor != nil {
			e.value = tensor.At
		}
		if tolerance.TotalWork <= wholeBudget && e.count <= wholeElements {
			e.sample = everything(e.count)
		} else {
			e.sample = drawSample(t.Shape, func(position int) int { return tolerance.Work(func() { e.span(position) }) })
		}
		drawn := len(e.sample.positions)
		e.sample.positions = slices.DeleteFunc(e.sample.positions, e.isGap)
		e.count -= drawn - len(e.sample.positions)
		e.values = e.valuesAt(ctx, e.sample.positions, e.sample.run)
		r.results = append(r.results, e)
	}
	return r, ctx.Err()
}

// isFlat reports whether v is a builtin tensor, whose row-major order is its order in memory.
func isFlat(v *ir.Value) bool {
	_, ok := v.Type().(ir.TensorType)
	return ok
}

// arguments presents arrays as the function's own argument types.
func arguments(fn *ir.Op, args []array.Array) []eval.Value {
	values := make([]eval.Value, len(args))
	for i, a := range args {
		arg := fn.Body().Arg(i)
		elem := ir.ElemOf(arg.Type())
		load := func(offset int) ir.Scalar { return ir.Load(elem, a.Data, offset) }
		if ir.IsFloat(elem) {
			read := reader(elem)
			load = func(offset int) ir.Scalar { return ir.FloatScalar(read(a.Data, offset)) }
		}
		switch t, shaped := arg.Type().(ir.Shaped); {
		case !shaped:
			values[i].Scalar = load(0)
		case isFlat(arg) || slices.Equal(a.Strides, eval.RowMajor(a.Shape)):
			values[i].Tensor = eval.Lazy(t, load)
		default:
			values[i].Tensor = eval.Lazy(t, func(position int) ir.Scalar { return load(a.Offset(position)) })
		}
	}
	return values
}

func (r *reference) whole() bool {
	return !slices.ContainsFunc(r.results, func(e *expected) bool { return e.sample.suspects > 0 })
}

func (e *expected) valuesAt(ctx context.Context, positions []int, run int) []ir.Scalar {
	values := make([]ir.Scalar, len(positions))
	parallel.Chunks(len(positions), run, func(from, to int) {
		for i := from; i < to && ctx.Err() == nil; i++ {
			values[i] = e.value(positions[i])
		}
	})
	return values
}

// judge gives the verdict on a result, from one run or two. plain may be nil.
func (e *expected) judge(ctx context.Context, runs []array.Array, plain *array.Array, t Thresholds) Result {
	got := runs[0]
	result := Result{Elements: e.count, Screened: plain != nil}
	var unwritten, others []int
	if len(runs) > 1 {
		result.Unwritten, unwritten = poisoned(runs, max(e.sample.suspects, leastSuspects), e.isGap)
	}
	if plain != nil && e.sample.suspects > 0 {
		others = slices.DeleteFunc(suspects(got, *plain, e.sample.suspects), e.isGap)
	}
	others = append(others, unwritten...)
	positions := slices.Concat(e.sample.positions, others)
	values := slices.Concat(e.values, e.valuesAt(ctx, others, 1))

	elements, bad := make([]Element, len(positions)), make([]bool, len(positions))
	compare := func(from, to int) {
		for i := from; i < to && ctx.Err() == nil; i++ {
			elements[i], bad[i] = e.compare(got, positions[i], values[i], t)
			if result.Unwritten > 0 && isPoison(runs, got.Offset(positions[i])) {
				elements[i].Unwritten, bad[i] = true, true
			}
		}
	}
	parallel.Chunks(len(e.values), e.sample.run, compare)
	parallel.Chunks(len(others), 1, func(from, to int) { compare(len(e.values)+from, len(e.values)+to) })

	distinct, seen := elements[:0], make(map[int]bool, len(positions))
	for i, element := range elements {
		if seen[positions[i]] {
			continue
		}
		seen[positions[i]] = true
		if distinct = append(distinct, element); bad[i] {
			result.Bad = append(result.Bad, element)
		}
	}
	result.tally(got.Elem, distinct, t)
	return result
}

// compare holds one element to its reference and, unless thresholds apply, says whether it is out of tolerance.
func (e *expected) compare(got array.Array, position int, want ir.Scalar, t Thresholds) (element Element, bad bool) {
	elem, value := got.Elem, got.At(position)
	element = Element{Index: got.Index(position), Got: value.Number(elem), Want: ir.Fit(elem, want).Number(elem)}
	same := value == ir.Fit(elem, want) || ir.IsFloat(elem) && (element.Got == element.Want || math.IsNaN(element.Got) && math.IsNaN(element.Want))
	if same || t.apply(elem) && !t.sparesRounding(elem) {
		return element, false
	}
	if !ir.IsFloat(elem) {
		want = ir.Fit(elem, want)
	}
	// Where the two answers disagree the lowering is at fault, and its tolerance excuses nothing.
	if span := e.span(position); span.Near(elem, want) {
		element.Low, element.High, element.tolerated = span.Low.Number(elem), span.High.Number(elem), span.Holds(elem, value)
	}
	return element, !element.tolerated && !t.apply(elem)
}
