package linalg

import (
	"slices"
	"strings"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
)

var poolingOps = slices.Concat(
	pooling("ncw", einsum{"ncwW", "ncw", "W", "ncw"}, "sum", "max"),
	pooling("nwc", einsum{"nwcW", "nwc", "W", "nwc"}, "sum", "max", "min", "max_unsigned", "min_unsigned"),
	pooling("nchw", einsum{"nchwHW", "nchw", "HW", "nchw"}, "sum", "max"),
	pooling("nhwc", einsum{"nhwcHW", "nhwc", "HW", "nhwc"}, "sum", "max", "min", "max_unsigned", "min_unsigned"),
	pooling("ndhwc", einsum{"ndhwcDHW", "ndhwc", "DHW", "ndhwc"}, "sum", "max", "min"),
)

var poolings = map[string]formula{
	"sum":          add,
	"max":          either(arith.MaximumFOp, arith.MaxSIOp),
	"min":          either(arith.MinimumFOp, arith.MinSIOp),
	"max_unsigned": either(arith.MaximumFOp, arith.MaxUIOp),
	"min_unsigned": either(arith.MinimumFOp, arith.MinUIOp),
}

// pooling defines an op for each of the poolings that MLIR has in a layout.
func pooling(layout string, e einsum, names ...string) (defs []*ir.OpDef) {
	for _, name := range names {
		defs = append(defs, e.sliding("pooling_"+layout+"_"+name, "Pools over a window of y's shape", update{
			formula: "z[%[3]s] = " + name + "(z[%[3]s], x[%[1]s])",
			payload: func(b *ir.Builder, _ ir.Attrs, args []*ir.Value) *ir.Value {
				return poolings[name](b, []*ir.Value{args[2], convert(b, args[0], args[2].Type(), strings.HasSuffix(name, "unsigned"))})
			},
		}))
	}
	return defs
}
