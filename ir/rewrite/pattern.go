// Package rewrite changes IR by patterns: to a fixed point, or from one set of types to another.
package rewrite

import (
	"fmt"

	"github.com/convir/convir/ir"
)

// Pattern rewrites the ops that it matches. Make one with On.
type Pattern struct {
	apply func(*Rewriter, *ir.Op) (matched bool, err error)
}

// On returns the pattern that calls rewrite for each op whose view is, or implements, V.
// The function either changes the IR and returns nil, or leaves it alone and returns [Rewriter.Skip].
func On[V ir.View](rewrite func(*Rewriter, V) error) Pattern {
	return Pattern{func(r *Rewriter, op *ir.Op) (bool, error) {
		view, ok := ir.As[V](op)
		if !ok {
			return false, nil
		}
		return true, rewrite(r, view)
	}}
}

// Rewriter is a pattern's handle on the op that it matched. Its builder inserts in front of that op.
type Rewriter struct {
	*ir.Builder
	op         *ir.Op
	conversion *converter // nil outside a conversion
}

type skipped struct{ reason string }

func (s *skipped) Error() string { return s.reason }

// Skip declines the op. The reason is shown if a conversion then finds no pattern for it.
func (r *Rewriter) Skip(format string, args ...any) error {
	return &skipped{fmt.Sprintf(format, args...)}
}

// Replace puts values in the place of the op's results and erases it.
func (r *Rewriter) Replace(values ...*ir.Value) error {
	if len(values) != r.op.NumResults() {
		return r.op.Errorf("has %d results but was replaced by %d values", r.op.NumResults(), len(values))
	}
	if r.conversion != nil {
		r.conversion.replace(r.op, values)
		return nil
	}
	for i, v := range values {
		r.op.Result(i).ReplaceUses(v)
	}
	r.op.Erase()
	return nil
}

// try offers the op to each pattern until one takes it, and collects the refusals.
func (r *Rewriter) try(patterns []Pattern) (applied bool, refusals []string, err error) {
	for _, p := range patterns {
		matched, err := p.apply(r, r.op)
		if skip, ok := err.(*skipped); ok { //nolint:errorlint // a skip is never wrapped
			refusals = append(refusals, skip.reason)
		} else if matched {
			return true, nil, r.op.Locate(err)
		}
	}
	return false, refusals, nil
}
