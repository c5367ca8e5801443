package toloops

import (
	"context"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
	"github.com/convir/convir/passes"
)

// Generalize turns each named linalg op into the linalg.generic that it stands for.
type Generalize struct{}

// Info implements passes.Pass.
func (Generalize) Info() passes.Info {
	return passes.Info{
		Name:    "linalg-generalize-named-ops",
		Summary: "Spell named linalg ops out as linalg.generic",
		Doc:     "Attributes that are not the op's own, such as perf_config, carry over.",
	}
}

// Run implements passes.Pass.
func (Generalize) Run(ctx context.Context, root *ir.Op) error {
	return rewrite.Greedy(ctx, root, rewrite.On(generalize))
}

func generalize(r *rewrite.Rewriter, op linalg.Structured) error {
	named := op.Generic()
	if named.Def() == linalg.GenericOp {
		return r.Skip("is generic already")
	}
	generic := linalg.NewGeneric(r.Builder, op.Inputs(), op.Inits(), op.Maps(), op.Iterators(),
		func(b *ir.Builder, args []*ir.Value) []*ir.Value { return moveOps(b, named.Body(), args) })
	for _, attr := range named.Attrs.Entries() {
		own := slices.Contains(named.Def().Properties, attr.Name) || slices.Contains(linalg.GenericOp.Properties, attr.Name)
		if !own && !strings.HasPrefix(attr.Name, "linalg.") {
			generic.SetAttr(attr.Name, attr.Value)
		}
	}
	return r.Replace(generic.Results()...)
}
