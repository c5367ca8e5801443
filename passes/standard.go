package passes

import "github.com/convir/convir/ir"

// Standard returns this package's passes, for IR of the given dialects.
func Standard(dialects []*ir.Dialect) []Pass {
	return []Pass{Canonicalize{Dialects: dialects}, CSE{}, DCE{}, HoistInvariants{}}
}
