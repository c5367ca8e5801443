package linalg

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

const (
	mapsAttr      = "indexing_maps"
	iteratorsAttr = "iterator_types"
	dimAttr       = "dim"
)

// Generic is the structured op that spells out its maps, its loops and its payload.
type Generic struct{ structured }

// GenericOp defines linalg.generic.
var GenericOp = define(ir.OpDef{
	Name: "linalg.generic",
	Doc: "Runs a loop nest. At each step the indexing maps name an element of every operand, " +
		"and the payload gives new values for those of the inits.",
	Example: `%r = linalg.generic {
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]
} ins(%x : tensor<4x8xf32>) outs(%y : tensor<4xf32>) {
^bb0(%element: f32, %sum: f32):
  %next = arith.addf %sum, %element : f32
  linalg.yield %next : f32
} -> tensor<4xf32>`,
	Properties: []string{mapsAttr, iteratorsAttr, "doc", "library_call"},
}, kind{inputs: ir.Variadic, loops: statedLoops}, func(op structured) Generic { return Generic{op} })

// NewGeneric adds a linalg.generic, with a map for each input and then each init. [Nest] is often easier.
func NewGeneric(b *ir.Builder, inputs, inits []*ir.Value, maps []affine.Map, iterators []Iterator, payload Payload) Generic {
	kinds := make([]ir.Attr, len(iterators))
	for i, it := range iterators {
		kinds[i] = it.attr()
	}
	attrs := ir.Attrs{mapsAttr: mapList(maps), iteratorsAttr: ir.Array(kinds...)}
	op, _ := ir.As[Generic](create(b, GenericOp, attrs, inputs, inits, payload))
	return op
}

func (it Iterator) attr() ir.Attr { return ir.OpaqueAttr("#linalg.iterator_type<" + it.String() + ">") }

func mapList(maps []affine.Map) ir.ArrayAttr {
	items := make([]ir.Attr, len(maps))
	for i, m := range maps {
		items[i] = ir.MapAttr{Map: m}
	}
	return ir.Array(items...)
}

func statedMaps(op *ir.Op) ([]affine.Map, error) {
	list, ok := op.Attr(mapsAttr).(ir.ArrayAttr)
	var maps []affine.Map
	for _, item := range list.Items() {
		m, isMap := item.(ir.MapAttr)
		maps, ok = append(maps, m.Map), ok && isMap
	}
	if !ok {
		return nil, fmt.Errorf("needs %s to list affine maps but has %v", mapsAttr, shapes.Stated(op, mapsAttr))
	}
	return maps, nil
}

func statedLoops(op structured) (loopNest, error) {
	list, ok := op.Attr(iteratorsAttr).(ir.ArrayAttr)
	var iterators []Iterator
	kinds := []ir.Attr{Parallel: Parallel.attr(), Reduction: Reduction.attr()}
	for _, item := range list.Items() {
		it := slices.Index(kinds, item)
		iterators, ok = append(iterators, Iterator(it)), ok && it >= 0
	}
	if !ok {
		return loopNest{}, fmt.Errorf("needs %s to list parallel and reduction loops but has %v", iteratorsAttr, shapes.Stated(op, iteratorsAttr))
	}
	maps, err := statedMaps(op.Op)
	return loopNest{maps, iterators}, err
}

// Yield ends a payload.
type Yield struct{ *ir.Op }

// YieldOp defines linalg.yield.
var YieldOp = ir.Define[Yield](ir.OpDef{
	Name:     "linalg.yield",
	Doc:      "Ends a payload and gives the new element of each init.",
	Example:  "linalg.yield %x : f32",
	Traits:   ir.Pure | ir.Terminator,
	Operands: ir.Variadic,
})

// Verify checks that the values are elements of the enclosing op's inits.
func (op Yield) Verify() error {
	parent, ok := ir.As[Structured](op.Parent())
	if !ok {
		return errors.New("must end the payload of a structured op")
	}
	if have, want := ir.TypesOf(op.Operands()), elemTypes(parent.Inits()); !slices.Equal(have, want) {
		return fmt.Errorf("yields %v, but the inits of the enclosing %s hold %v", have, op.Parent().Name(), want)
	}
	return nil
}

// Index gives a loop's counter inside a payload.
type Index struct{ *ir.Op }

// IndexOp defines linalg.index.
var IndexOp = ir.Define[Index](ir.OpDef{
	Name:       "linalg.index",
	Doc:        "Gives the counter of one loop of the structured op whose payload holds it.",
	Example:    "%r = linalg.index 0 : index",
	Traits:     ir.Pure,
	Results:    1,
	Properties: []string{dimAttr},
})

// NewIndex adds a linalg.index.
func NewIndex(b *ir.Builder, loop int) *ir.Value {
	return b.Value(IndexOp, ir.Index, ir.Attrs{dimAttr: ir.Int(ir.I64, loop)})
}

// Loop returns the position of the loop.
func (op Index) Loop() int { return op.IntAttr(dimAttr) }

// Verify checks that the enclosing op has that loop.
func (op Index) Verify() error {
	parent, ok := ir.As[Structured](op.Parent())
	if !ok {
		return errors.New("must stand directly in the payload of a structured op")
	}
	if loop, ok := ir.AsInt(op.Attr(dimAttr)); !ok || loop < 0 || loop >= len(parent.Iterators()) {
		return fmt.Errorf("names the loop %d, but the enclosing op has %d", loop, len(parent.Iterators()))
	}
	if t := op.Result(0).Type(); t != ir.Index {
		return fmt.Errorf("gives an index but its result is %v", t)
	}
	return nil
}

// Eval has nothing to do: the enclosing op sets the counter before each step.
func (op Index) Eval(*eval.Frame) error { return nil }
