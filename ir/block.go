package ir

import (
	"iter"
	"slices"
)

// Block is a list of ops with arguments.
type Block struct {
	args        []*Value
	argLocs     []Location // of the first few args, or of none
	first, last *Op
	region      *Region
}

// NewBlock returns an empty block with arguments of these types.
func NewBlock(args ...Type) *Block {
	b := &Block{}
	for _, t := range args {
		b.AddArg(t)
	}
	return b
}

// AddArg appends an argument.
func (b *Block) AddArg(t Type) *Value {
	v := &Value{typ: t, block: b, index: len(b.args)}
	b.args = append(b.args, v)
	return v
}

// Arg returns argument i.
func (b *Block) Arg(i int) *Value { return b.args[i] }

// Args returns the arguments in a new slice.
func (b *Block) Args() []*Value { return slices.Clone(b.args) }

// NumArgs returns the number of arguments.
func (b *Block) NumArgs() int { return len(b.args) }

// First returns the first op, or nil.
func (b *Block) First() *Op { return b.first }

// Last returns the last op, usually the terminator, or nil.
func (b *Block) Last() *Op { return b.last }

// Region returns the region that holds the block, or nil.
func (b *Block) Region() *Region { return b.region }

// Parent returns the op that holds the block, or nil.
func (b *Block) Parent() *Op {
	if b.region == nil {
		return nil
	}
	return b.region.parent
}

// Ops yields the ops in order. The loop may move or erase the op that it was just given.
func (b *Block) Ops() iter.Seq[*Op] {
	return func(yield func(*Op) bool) {
		for op := b.first; op != nil; {
			next := op.next
			if !yield(op) {
				return
			}
			op = next
		}
	}
}

// Append moves op to the end of the block.
func (b *Block) Append(op *Op) { b.Insert(op, nil) }

// Insert moves op in front of before, or to the end if before is nil.
func (b *Block) Insert(op, before *Op) {
	op.Detach()
	op.block, op.prev, op.next = b, *b.linkBefore(before), before
	*b.linkAfter(op.prev), *b.linkBefore(before) = op, op
}

// linkAfter returns the pointer to what follows op; nil stands for the start of the block.
func (b *Block) linkAfter(op *Op) **Op {
	if op == nil {
		return &b.first
	}
	return &op.next
}

// linkBefore returns the pointer to what precedes op; nil stands for the end of the block.
func (b *Block) linkBefore(op *Op) **Op {
	if op == nil {
		return &b.last
	}
	return &op.prev
}

// Region is a list of blocks that belongs to an op.
type Region struct {
	blocks []*Block
	parent *Op
}

// NewRegion returns a region of these blocks.
func NewRegion(blocks ...*Block) *Region {
	r := &Region{}
	for _, b := range blocks {
		r.Append(b)
	}
	return r
}

// Append adds a block that is in no region yet.
func (r *Region) Append(b *Block) {
	b.region = r
	r.blocks = append(r.blocks, b)
}

// Blocks returns the blocks. The caller must not change the slice.
func (r *Region) Blocks() []*Block { return r.blocks }

// Entry returns the first block, or nil.
func (r *Region) Entry() *Block {
	if len(r.blocks) == 0 {
		return nil
	}
	return r.blocks[0]
}

// Parent returns the op that holds the region, or nil.
func (r *Region) Parent() *Op { return r.parent }

// Take moves all blocks into a new region and leaves r empty.
func (r *Region) Take() *Region {
	taken := NewRegion(r.blocks...)
	r.blocks = nil
	return taken
}
