package ir

import "iter"

// Op is an operation.
type Op struct {
	Loc   Location
	Attrs DictAttr

	def        *OpDef
	operands   []Use
	results    []Value
	regions    []*Region
	successors []*Block
	block      *Block
	prev, next *Op
}

// State is what an op is made from.
type State struct {
	Operands   []*Value
	Results    []Type
	Attrs      Attrs
	Regions    []*Region
	Successors []*Block
}

// NewOp returns an op that is in no block yet.
func NewOp(def *OpDef, at Location, s State) *Op {
	op := &Op{Loc: at, Attrs: Dict(s.Attrs), def: def, regions: s.Regions, successors: s.Successors}
	op.SetOperands(s.Operands...)
	op.results = make([]Value, len(s.Results))
	for i, t := range s.Results {
		op.results[i] = Value{typ: t, op: op, index: i}
	}
	for _, r := range op.regions {
		r.parent = op
	}
	return op
}

// Def returns the op's definition.
func (op *Op) Def() *OpDef { return op.def }

// Name returns the full name, such as "arith.addf".
func (op *Op) Name() string { return op.def.Name }

// NumOperands returns the number of operands.
func (op *Op) NumOperands() int { return len(op.operands) }

// Operand returns operand i.
func (op *Op) Operand(i int) *Value { return op.operands[i].value }

// Operands returns the operands in a new slice.
func (op *Op) Operands() []*Value {
	values := make([]*Value, len(op.operands))
	for i := range values {
		values[i] = op.operands[i].value
	}
	return values
}

// SetOperand changes operand i.
func (op *Op) SetOperand(i int, v *Value) { op.operands[i].Set(v) }

// SetOperands replaces the whole list of operands.
func (op *Op) SetOperands(values ...*Value) {
	for i := range op.operands {
		op.operands[i].Set(nil)
	}
	op.operands = make([]Use, len(values))
	for i, v := range values {
		op.operands[i] = Use{owner: op, index: i}
		op.operands[i].Set(v)
	}
}

// NumResults returns the number of results.
func (op *Op) NumResults() int { return len(op.results) }

// Result returns result i.
func (op *Op) Result(i int) *Value { return &op.results[i] }

// Results returns the results in a new slice.
func (op *Op) Results() []*Value {
	values := make([]*Value, len(op.results))
	for i := range values {
		values[i] = &op.results[i]
	}
	return values
}

// IsUsed reports whether any result has a use.
func (op *Op) IsUsed() bool {
	for i := range op.results {
		if op.results[i].IsUsed() {
			return true
		}
	}
	return false
}

// Regions returns the regions. The caller must not change the slice.
func (op *Op) Regions() []*Region { return op.regions }

// Body returns the entry block of the first region, or nil if there is none.
func (op *Op) Body() *Block {
	if len(op.regions) == 0 {
		return nil
	}
	return op.regions[0].Entry()
}

// Successors returns the blocks that a terminator may branch to.
func (op *Op) Successors() []*Block { return op.successors }

// Attr returns the attribute of that name, or nil.
func (op *Op) Attr(name string) Attr { return op.Attrs.Get(name) }

// SetAttr sets an attribute, or removes it if value is nil.
func (op *Op) SetAttr(name string, value Attr) { op.Attrs = op.Attrs.With(name, value) }

// IntAttr returns an integer attribute, or 0 if there is none.
func (op *Op) IntAttr(name string) int {
	n, _ := AsInt(op.Attr(name))
	return n
}

// IntsAttr returns a list of integers, or nil if there is none.
func (op *Op) IntsAttr(name string) []int {
	values, _ := AsInts(op.Attr(name))
	return values
}

// TextAttr returns a string attribute, or "" if there is none.
func (op *Op) TextAttr(name string) string {
	s, _ := op.Attr(name).(StringAttr)
	return string(s)
}

// Block returns the block that holds the op, or nil.
func (op *Op) Block() *Block { return op.block }

// Parent returns the op whose region holds this one, or nil.
func (op *Op) Parent() *Op {
	if op.block == nil {
		return nil
	}
	return op.block.Parent()
}

// Holds reports whether other is op or lies within it.
func (op *Op) Holds(other *Op) bool {
	for other != nil && other != op {
		other = other.Parent()
	}
	return other == op
}

// Next returns the op after this one in its block, or nil.
func (op *Op) Next() *Op { return op.next }

// Prev returns the op before this one in its block, or nil.
func (op *Op) Prev() *Op { return op.prev }

// Walk yields op and all that it holds, parents first. The loop may erase the op that it was just given.
func (op *Op) Walk() iter.Seq[*Op] {
	return func(yield func(*Op) bool) { op.walk(yield) }
}

func (op *Op) walk(yield func(*Op) bool) bool {
	if !yield(op) {
		return false
	}
	for _, r := range op.regions {
		for _, b := range r.blocks {
			for inner := range b.Ops() {
				if !inner.walk(yield) {
					return false
				}
			}
		}
	}
	return true
}

// Detach takes the op out of its block and leaves it whole.
func (op *Op) Detach() {
	if op.block == nil {
		return
	}
	*op.block.linkAfter(op.prev), *op.block.linkBefore(op.next) = op.next, op.prev
	op.block, op.prev, op.next = nil, nil, nil
}

// Erase destroys the op and all that it holds. Its results must be unused.
func (op *Op) Erase() {
	op.Detach()
	for inner := range op.Walk() {
		inner.SetOperands()
	}
	op.regions = nil
}
