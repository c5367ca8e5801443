// Package lower lists the passes that take IR from one level to the next. Each has a package of its own below this one.
package lower

import (
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/lower/toloops"
	"github.com/convir/convir/passes"
)

// Passes returns the lowering passes with their default options, from the highest level down.
func Passes() []passes.Pass {
	return []passes.Pass{
		tolinalg.Pass{},
		toloops.Generalize{}, toloops.Bufferize{}, toloops.Loops{},
		togpu.Pass{},
	}
}
