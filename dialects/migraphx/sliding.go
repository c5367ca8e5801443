package migraphx

import "github.com/convir/convir/ir/eval"

// sliding is the formula of a convolution in any direction. An element of the result
// sums over every spatial position of operand b, and at each over a run of channels or images.
type sliding struct {
	axisA, axisB int // the dimension of each operand, 0 or 1, along which the run goes
	run          int // its length
	// start gives the first two coordinates in a and b at which runs start, from those of the result.
	start func(i, j int) (a, b [2]int)
	// meets gives the coordinate in a that meets b's at, for the result's coordinate out, all in spatial dimension d.
	// One outside a stands for no product.
	meets func(d, out, at int) int
}

func (op conv) slide(a, b *eval.Tensor, s sliding) *eval.Tensor {
	shape := op.Out().Shape()
	strides, stridesA, stridesB := eval.RowMajor(shape), eval.RowMajor(a.Shape), eval.RowMajor(b.Shape)
	product := innerProducts(s.run, a, stridesA[s.axisA], b, stridesB[s.axisB])

	// window sums over dimensions d and up, for the result's position rest within them.
	var window func(d, rest, inA, inB int) float64
	window = func(d, rest, inA, inB int) (sum float64) {
		if d == len(shape) {
			return product(inA, inB)
		}
		out, rest := rest/strides[d], rest%strides[d]
		for at := range b.Shape[d] {
			if met := s.meets(d-2, out, at); met >= 0 && met < a.Shape[d] {
				sum += window(d+1, rest, inA+met*stridesA[d], inB+at*stridesB[d])
			}
		}
		return sum
	}
	return op.sums(a, b, func(i int) float64 {
		inA, inB := s.start(i/strides[0], i/strides[1]%shape[1])
		return window(2, i%strides[1], inA[0]*stridesA[0]+inA[1]*stridesA[1], inB[0]*stridesB[0]+inB[1]*stridesB[1])
	})
}
