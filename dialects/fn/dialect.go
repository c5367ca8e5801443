// Package fn is MLIR's func dialect: functions, calls and returns.
package fn

import "github.com/convir/convir/ir"

// Dialect is the func dialect.
var Dialect = &ir.Dialect{
	Name: "func",
	Doc:  "Functions, calls and returns.",
	Ops:  []*ir.OpDef{FuncOp, CallOp, ReturnOp},
}
