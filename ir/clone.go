package ir

import "slices"

// Clone returns a deep copy that is in no block. Operands are looked up in
// mapping, which may be nil, and the values that the copy defines are added to it.
func (op *Op) Clone(mapping map[*Value]*Value) *Op {
	if mapping == nil {
		mapping = map[*Value]*Value{}
	}
	c := cloner{values: mapping, blocks: map[*Block]*Block{}}
	clone := c.op(op)
	// Operands come last, because a use may stand in an earlier block than its definition.
	for _, pair := range c.copies {
		operands := pair.original.Operands()
		for i, v := range operands {
			if mapped, ok := mapping[v]; ok {
				operands[i] = mapped
			}
		}
		pair.clone.SetOperands(operands...)
	}
	return clone
}

type cloner struct {
	values map[*Value]*Value
	blocks map[*Block]*Block
	copies []copied
}

type copied struct{ original, clone *Op }

func (c *cloner) op(op *Op) *Op {
	s := State{Results: TypesOf(op.Results())}
	for _, r := range op.regions {
		s.Regions = append(s.Regions, c.region(r))
	}
	for _, b := range op.successors {
		if mapped, ok := c.blocks[b]; ok {
			b = mapped
		}
		s.Successors = append(s.Successors, b)
	}
	clone := NewOp(op.def, op.Loc, s)
	clone.Attrs = op.Attrs
	for i := range op.results {
		c.values[op.Result(i)] = clone.Result(i)
	}
	c.copies = append(c.copies, copied{op, clone})
	return clone
}

func (c *cloner) region(r *Region) *Region {
	clone := NewRegion()
	for _, b := range r.blocks {
		c.blocks[b] = NewBlock()
		c.blocks[b].argLocs = slices.Clone(b.argLocs)
		clone.Append(c.blocks[b])
		for _, arg := range b.args {
			c.values[arg] = c.blocks[b].AddArg(arg.typ)
		}
	}
	for _, b := range r.blocks {
		for op := range b.Ops() {
			c.blocks[b].Append(c.op(op))
		}
	}
	return clone
}
