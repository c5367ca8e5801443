package tolinalg

import (
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir/rewrite"
)

// lowerConvolution takes a forward convolution of any rank through the three steps.
func (p Pass) lowerConvolution(r *rewrite.Rewriter, op migraphx.Convolution) error {
	b, w := r.Builder, op.Window()
	padded := padImage(b, r.Lowered(op.Input()), w.PadLow, w.PadHigh)
	image, filter := groupImage(b, padded, w.Group), groupFilter(b, r.Lowered(op.Filter()), w.Group)
	return finish(r, op, p.groupedConvolution(b, op, image, filter))
}
