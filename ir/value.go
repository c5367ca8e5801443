package ir

import "iter"

// Value is an SSA value: an op's result or a block's argument.
type Value struct {
	typ      Type
	op       *Op    // for a result
	block    *Block // for an argument
	index    int
	firstUse *Use
}

// Use is one operand slot of an op. The uses of a value form a linked list.
type Use struct {
	value      *Value
	owner      *Op
	index      int
	prev, next *Use
}

// Type returns the value's type.
func (v *Value) Type() Type { return v.typ }

// SetType changes the type and leaves the users to the caller.
func (v *Value) SetType(t Type) { v.typ = t }

// Op returns the op whose result this is, or nil for a block argument.
func (v *Value) Op() *Op { return v.op }

// Loc returns where the value was defined. A block argument without a place of its own has that of the block's op.
func (v *Value) Loc() Location {
	switch {
	case v.op != nil:
		return v.op.Loc
	case v.index < len(v.block.argLocs):
		return v.block.argLocs[v.index]
	case v.block.Parent() != nil:
		return v.block.Parent().Loc
	}
	return Location{}
}

// SetLoc changes the place of a block argument, or of the op whose result v is.
func (v *Value) SetLoc(at Location) {
	if v.op != nil {
		v.op.Loc = at
		return
	}
	for b := v.block; len(b.argLocs) <= v.index; {
		b.argLocs = append(b.argLocs, b.args[len(b.argLocs)].Loc())
	}
	v.block.argLocs[v.index] = at
}

// Index returns the position among the op's results or the block's arguments.
func (v *Value) Index() int { return v.index }

// Block returns the block in which the value is defined.
func (v *Value) Block() *Block {
	if v.op != nil {
		return v.op.block
	}
	return v.block
}

// Uses yields the uses. The loop may change the one that it was just given.
func (v *Value) Uses() iter.Seq[*Use] {
	return func(yield func(*Use) bool) {
		for use := v.firstUse; use != nil; {
			next := use.next
			if !yield(use) {
				return
			}
			use = next
		}
	}
}

// IsUsed reports whether the value has any use.
func (v *Value) IsUsed() bool { return v.firstUse != nil }

// HasOneUse reports whether the value has exactly one use.
func (v *Value) HasOneUse() bool { return v.firstUse != nil && v.firstUse.next == nil }

// ReplaceUses makes every use of v a use of other.
func (v *Value) ReplaceUses(other *Value) {
	for v != other && v.firstUse != nil {
		v.firstUse.Set(other)
	}
}

// Owner returns the op that has this operand.
func (u *Use) Owner() *Op { return u.owner }

// Index returns the position among the owner's operands.
func (u *Use) Index() int { return u.index }

// Set points the operand at v.
func (u *Use) Set(v *Value) {
	if u.prev != nil {
		u.prev.next = u.next
	} else if u.value != nil {
		u.value.firstUse = u.next
	}
	if u.next != nil {
		u.next.prev = u.prev
	}
	u.value, u.prev, u.next = v, nil, nil
	if v != nil {
		if u.next = v.firstUse; u.next != nil {
			u.next.prev = u
		}
		v.firstUse = u
	}
}

// TypesOf returns the types of values.
func TypesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.typ
	}
	return types
}
