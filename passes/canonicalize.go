package passes

import (
	"context"
	"strings"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
)

// Canonicalizer is a view that can rewrite its op into a simpler form, as a pattern does.
// If there is none, it returns [rewrite.Rewriter.Skip].
type Canonicalizer interface {
	ir.View
	Canonicalize(*rewrite.Rewriter) error
}

// Canonicalize simplifies IR by what the ops know of themselves: [ir.Folder] and [Canonicalizer].
type Canonicalize struct {
	// Dialects build the constants that their ops fold to. For all others, arith does.
	Dialects []*ir.Dialect
}

// Info implements Pass.
func (Canonicalize) Info() Info {
	return Info{
		Name:    "canonicalize",
		Title:   "Canonicalizer",
		Summary: "Fold constants, simplify ops and remove dead ones",
		Doc:     "Applies each op's own simplifications until none is left. Equal constants merge, and move to the start of their function.",
	}
}

// Run implements Pass.
func (c Canonicalize) Run(ctx context.Context, root *ir.Op) error {
	simplify := rewrite.On(func(r *rewrite.Rewriter, op Canonicalizer) error { return op.Canonicalize(r) })
	// Merging constants and dropping uses can each let more patterns match.
	for changed := true; changed; {
		if err := rewrite.Greedy(ctx, root, rewrite.On(c.fold), simplify); err != nil {
			return err
		}
		removed := removeDead(root)
		changed = poolConstants(root) || removed
	}
	return nil
}

func (c Canonicalize) fold(r *rewrite.Rewriter, folder ir.Folder) error {
	op := folder.Generic()
	value, constant := folder.Fold()
	if constant != nil && !op.Has(ir.Constant) {
		value = c.materialize(r.Builder, op, constant)
	}
	if value == nil || value.Op() == op {
		return r.Skip("does not fold")
	}
	return r.Replace(value)
}

func (c Canonicalize) materialize(b *ir.Builder, op *ir.Op, constant ir.Attr) *ir.Value {
	for _, d := range c.Dialects {
		if d.Constant != nil && strings.HasPrefix(op.Name(), d.Name+".") {
			return d.Constant(b, constant, op.Result(0).Type())
		}
	}
	return arith.Dialect.Constant(b, constant, op.Result(0).Type())
}

type constantKey struct {
	def   *ir.OpDef
	attrs ir.DictAttr
	typ   ir.Type
}

// constantPool is the constants at the start of one region.
type constantPool struct {
	entry  *ir.Block
	last   *ir.Op
	values map[constantKey]*ir.Value
	merged bool
}

// poolConstants gathers each isolated region's constants at its start. It reports whether any two merged.
func poolConstants(scope *ir.Op) (merged bool) {
	for _, region := range scope.Regions() {
		pool := constantPool{entry: region.Entry(), values: map[constantKey]*ir.Value{}}
		pool.gather(region.Blocks())
		merged = merged || pool.merged
	}
	return merged
}

func (p *constantPool) gather(blocks []*ir.Block) {
	for _, block := range blocks {
		for op := range block.Ops() {
			switch {
			case op.Has(ir.Constant):
				p.add(op)
			case op.Has(ir.Isolated | ir.Unregistered):
				p.merged = poolConstants(op) || p.merged
			default:
				p.gather(blocksOf(op))
			}
		}
	}
}

func (p *constantPool) add(op *ir.Op) {
	key := constantKey{op.Def(), op.Attrs, op.Result(0).Type()}
	if earlier := p.values[key]; earlier != nil {
		replace(op, earlier)
		p.merged = true
		return
	}
	next := p.entry.First()
	if p.last != nil {
		next = p.last.Next()
	}
	if next != op {
		p.entry.Insert(op, next)
	}
	p.values[key], p.last = op.Result(0), op
}
