package ir

// Builder creates ops at a point in a block.
//
// It checks nothing, so that code which builds IR reads without error handling; Verify judges the outcome.
type Builder struct {
	Loc Location // given to each new op

	block  *Block
	before *Op
}

// AtEnd returns a builder that appends to block.
func AtEnd(block *Block, loc Location) *Builder { return &Builder{Loc: loc, block: block} }

// Before returns a builder that inserts in front of op, with op's location.
func Before(op *Op) *Builder { return &Builder{Loc: op.Loc, block: op.block, before: op} }

// Block returns the block that new ops go into.
func (b *Builder) Block() *Block { return b.block }

// Insert moves op to the builder's point and returns it.
func (b *Builder) Insert(op *Op) *Op {
	b.block.Insert(op, b.before)
	return op
}

// Create adds a new op.
func (b *Builder) Create(def *OpDef, s State) *Op { return b.Insert(NewOp(def, b.Loc, s)) }

// Value adds a new op with one result and no regions, and returns the result.
func (b *Builder) Value(def *OpDef, result Type, attrs Attrs, operands ...*Value) *Value {
	return b.Create(def, State{Operands: operands, Results: []Type{result}, Attrs: attrs}).Result(0)
}

// Region returns a region of one block with arguments of these types, which fill populates.
func (b *Builder) Region(args []Type, fill func(b *Builder, args []*Value)) *Region {
	block := NewBlock(args...)
	fill(AtEnd(block, b.Loc), block.Args())
	return NewRegion(block)
}
