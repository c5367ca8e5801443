package ir_test

import (
	"errors"
	"fmt"

	"github.com/convir/convir/ir"
)

func ExampleOp_Locate() {
	source := &ir.Source{Name: "conv.mlir", Text: "// 8 channels\n%y = t.conv %x\n"}
	op := ir.NewOp(ir.DefineUnregistered("t.conv"), ir.Location{Source: source, Line: 2, Col: 6}, ir.State{})
	err := op.Locate(errors.New("8 input channels do not divide into 3 groups"))
	if d, ok := errors.AsType[*ir.Diagnostic](err); ok {
		fmt.Println(d.Notef(ir.Location{}, "try 2 or 4"))
	}
	// Output:
	// conv.mlir:2:6: error: 't.conv' op 8 input channels do not divide into 3 groups
	// %y = t.conv %x
	//      ^
	// note: try 2 or 4
}
