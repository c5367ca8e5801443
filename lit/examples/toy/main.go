// Command toy-opt is convir-opt with one more dialect and one more pass, from a module of its own.
package main

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/opt"
)

// Dialect is the toy dialect.
var Dialect = &ir.Dialect{Name: "toy", Doc: "Powers.", Ops: []*ir.OpDef{PowerOp}}

func tool() opt.Tool {
	t := opt.Standard("toy-opt")
	t.Dialects = append(t.Dialects, Dialect)
	t.Passes = append(t.Passes, ExpandPowers{Largest: 64})
	return t
}

func main() { tool().Main() }
