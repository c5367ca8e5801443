package linalg

import (
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Iterator is the kind of a loop.
type Iterator uint8

// The kinds of loop.
const (
	// Parallel loops write other elements at each step.
	Parallel Iterator = iota
	// Reduction loops accumulate into the same elements.
	Reduction
)

func (it Iterator) String() string { return [...]string{"parallel", "reduction"}[it] }

// Structured is the view of every op that is a loop nest, generic or named.
//
// The payload is op.Generic().Body(). It takes an element of each input and
// then of each init, and yields a new element for each init.
type Structured interface {
	ir.View
	// Inputs returns the operands that are only read: arrays, or scalars.
	Inputs() []*ir.Value
	// Inits returns the operands that give the outputs their shapes and first values.
	Inits() []*ir.Value
	// Maps returns for each input, and then each init, the map from the loops to its subscripts.
	Maps() []affine.Map
	// Iterators returns the kind of each loop, outermost first.
	Iterators() []Iterator
	// LoopSizes returns how many steps each loop takes.
	LoopSizes() []int
}

// kind is what tells one structured op from another.
type kind struct {
	// countInputs says where the inputs end, for an op that does not record it in operandSegmentSizes.
	countInputs func(operands int) int
	// inputs is how many inputs the op takes, beside one init; ir.Variadic leaves both counts free.
	inputs int
	// loops derives the loop nest from the op's attributes and the shapes of its operands.
	loops func(op structured) (loopNest, error)
	// check holds the op's rules about element types. It is optional.
	check func(op structured) error
	// payload builds the implied payload from its arguments. It is nil if the op spells its payload out.
	payload func(b *ir.Builder, attrs ir.Attrs, args []*ir.Value) *ir.Value
	// defaults are the attributes that the op has unless it says otherwise.
	defaults ir.Attrs
}

type loopNest struct {
	maps      []affine.Map
	iterators []Iterator
}

// structured implements Structured for every kind.
type structured struct {
	*ir.Op
	kind *kind
}

func define[V ir.View](def ir.OpDef, k kind, view func(structured) V) *ir.OpDef {
	def.Traits = ir.SingleBlock // not Transparent: on memrefs the op has effects that its payload does not show
	def.Operands, def.Results, def.Regions = ir.Variadic, ir.Variadic, 1
	if k.countInputs == nil {
		def.Properties = append(def.Properties, shapes.SegmentsAttr)
	}
	return ir.DefineFamily(def, func(op *ir.Op) V { return view(structured{op, &k}) })
}

func (op structured) numInputs() int {
	if op.kind.countInputs != nil {
		return op.kind.countInputs(op.NumOperands())
	}
	return op.IntsAttr(shapes.SegmentsAttr)[0]
}

// Inputs returns the operands that are only read.
func (op structured) Inputs() []*ir.Value { return slices.Clip(op.Operands()[:op.numInputs()]) }

// Inits returns the operands that give the outputs their shapes and first values.
func (op structured) Inits() []*ir.Value { return op.Operands()[op.numInputs():] }

// Maps returns for each operand the map from the loops to its subscripts.
func (op structured) Maps() []affine.Map {
	nest, _ := op.kind.loops(op)
	return nest.maps
}

// Iterators returns the kind of each loop, outermost first.
func (op structured) Iterators() []Iterator {
	nest, _ := op.kind.loops(op)
	return nest.iterators
}

// LoopSizes returns how many steps each loop takes.
func (op structured) LoopSizes() []int {
	nest, _ := op.kind.loops(op)
	return nest.sizes(op.Operands())
}

// HasEffects reports whether the op reads or writes memory, as it does on memrefs.
func (op structured) HasEffects() bool { return slices.ContainsFunc(op.Operands(), isMemRef) }

// sizes takes each loop's size from the first dimension that it alone subscripts. A loop without one gets ir.Dynamic.
func (n loopNest) sizes(operands []*ir.Value) []int {
	sizes := slices.Repeat([]int{ir.Dynamic}, len(n.iterators))
	for i, m := range n.maps {
		shape := shapeOf(operands[i])
		for d, e := range m.Results() {
			if loop, ok := e.AsDim(); ok && sizes[loop] == ir.Dynamic {
				sizes[loop] = shape[d]
			}
		}
	}
	return sizes
}

func isMemRef(v *ir.Value) bool {
	_, ok := v.Type().(ir.MemRefType)
	return ok
}

func isTensor(v *ir.Value) bool {
	_, ok := v.Type().(ir.TensorType)
	return ok
}

func shapeOf(v *ir.Value) []int { return shapes.Of(v) }

func elemTypes(values []*ir.Value) []ir.Type {
	types := make([]ir.Type, len(values))
	for i, v := range values {
		types[i] = shapes.Elem(v)
	}
	return types
}

func (op structured) ownKind() *kind { return op.kind }

func kindOf(def *ir.OpDef) *kind { return def.View(nil).(interface{ ownKind() *kind }).ownKind() }

// state returns what makes an op of this kind, but for its payload.
func (k *kind) state(attrs ir.Attrs, inputs, inits []*ir.Value) ir.State {
	s := ir.State{Operands: slices.Concat(inputs, inits), Attrs: ir.Attrs{}}
	for _, given := range []ir.Attrs{k.defaults, attrs} {
		for name, value := range given {
			if value != nil {
				s.Attrs[name] = value
			}
		}
	}
	if k.countInputs == nil {
		s.Attrs[shapes.SegmentsAttr] = shapes.Segments(len(inputs), len(inits))
	}
	for _, init := range inits {
		if isTensor(init) {
			s.Results = append(s.Results, init.Type())
		}
	}
	return s
}

// Payload builds the body of a structured op. It is given an element of each
// input and then of each init, and returns the new elements of the inits.
type Payload func(b *ir.Builder, args []*ir.Value) []*ir.Value

func (p Payload) region(b *ir.Builder, args []ir.Type) *ir.Region {
	return b.Region(args, func(b *ir.Builder, args []*ir.Value) {
		b.Create(YieldOp, ir.State{Operands: p(b, args)})
	})
}

func (k *kind) implied(attrs ir.Attrs) Payload {
	return func(b *ir.Builder, args []*ir.Value) []*ir.Value { return []*ir.Value{k.payload(b, attrs, args)} }
}

func create(b *ir.Builder, def *ir.OpDef, attrs ir.Attrs, inputs, inits []*ir.Value, payload Payload) *ir.Op {
	s := kindOf(def).state(attrs, inputs, inits)
	s.Regions = []*ir.Region{payload.region(b, elemTypes(s.Operands))}
	return b.Create(def, s)
}
