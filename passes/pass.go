// Package passes holds the pass manager, and the passes that stay at one level of the IR.
package passes

import (
	"context"

	"github.com/convir/convir/ir"
)

// Pass is a transformation. It is a plain struct value whose fields are its
// options; a field tagged `option:"name" help:"..."` can be set from a pipeline's
// text. Such fields are bools, ints, strings or lists of ints.
type Pass interface {
	// Info describes the pass, whatever its options.
	Info() Info
	// Run changes op, a module or a function that has been verified.
	Run(ctx context.Context, op *ir.Op) error
}

// Info is what the tools and the pass reference say of a pass.
type Info struct {
	Name    string // its flag, without dashes
	Title   string // optional, for dumps and timings; by default Name in camel case
	Summary string // one line
	Doc     string // optional paragraphs
}

type warningsKey struct{}

// WithWarnings returns a context under which passes hand their warnings to report.
func WithWarnings(ctx context.Context, report func(*ir.Diagnostic)) context.Context {
	return context.WithValue(ctx, warningsKey{}, report)
}

// Warn reports a problem that does not stop the pass. Without WithWarnings it is dropped.
func Warn(ctx context.Context, warning *ir.Diagnostic) {
	if report, ok := ctx.Value(warningsKey{}).(func(*ir.Diagnostic)); ok {
		report(warning)
	}
}
