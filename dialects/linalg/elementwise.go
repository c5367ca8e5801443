package linalg

import (
	"fmt"
	"strings"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
)

const kindAttr = "kind"

var elementwiseOp = defineNamed(ir.OpDef{
	Name: "linalg.elementwise",
	Doc:  "Does what the named op of that kind does, such as add or exp. The optional indexing_maps transpose or broadcast the inputs.",
	Example: `%r = linalg.elementwise kind=#linalg.elementwise_kind<max_signed>
  indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>]
  ins(%x, %y : tensor<8x4xf32>, tensor<8xf32>) outs(%z : tensor<4x8xf32>) -> tensor<4x8xf32>`,
	Properties: []string{kindAttr, mapsAttr},
}, kind{inputs: ir.Variadic, loops: elementwiseLoops, check: checkElementwise, payload: func(b *ir.Builder, attrs ir.Attrs, args []*ir.Value) *ir.Value {
	named := namedByKind(attrs[kindAttr])
	if named == nil || named.inputs != len(args)-1 {
		return args[len(args)-1] // checkElementwise says what is wrong
	}
	return named.payload(b, attrs, args)
}})

// namedByKind returns the named op that the kind of a linalg.elementwise stands for, or nil.
func namedByKind(attr ir.Attr) *kind {
	spell := strings.NewReplacer("linalg.max", "max_signed", "linalg.min", "min_signed", "linalg.", "")
	for _, def := range elementwiseOps {
		if attr == ir.OpaqueAttr("#linalg.elementwise_kind<"+spell.Replace(def.Name)+">") {
			return kindOf(def)
		}
	}
	return nil
}

func checkElementwise(op structured) error {
	named := namedByKind(op.Attr(kindAttr))
	if named == nil {
		return fmt.Errorf("needs a kind that has a named op, such as #linalg.elementwise_kind<add>, but has %v", shapes.Stated(op, kindAttr))
	}
	return named.verifyCounts(len(op.Inputs()), len(op.Inits()))
}

func elementwiseLoops(op structured) (loopNest, error) {
	nest, err := pointwise(op)
	if op.Attr(mapsAttr) != nil {
		nest.maps, err = statedMaps(op.Op)
	}
	return nest, err
}
