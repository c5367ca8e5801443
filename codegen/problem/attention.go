package problem

import (
	"cmp"
	"fmt"

	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

// Attention is softmax(Q x K * scale + bias) x V. Its arguments are Q, K and V, then the scale and the bias if it has them.
//
// Q is (G*HeadsQ) x SeqQ x HeadQK, K is (G*HeadsKV) x HeadQK x SeqK, and V is (G*HeadsKV) x SeqK x HeadV.
// Consecutive heads of Q share one head of K and V.
type Attention struct {
	G, HeadsQ, HeadsKV        int
	SeqQ, SeqK, HeadQK, HeadV int
	Q, K, V, Out              Matrix
	// Softmax is the type in which the scores are held.
	Softmax ir.Type
	// Scale and Bias each add an argument of Q's element type, with one value for every score.
	Scale, Bias bool
	// PerfConfig, unless empty, is the plan that both products must follow.
	PerfConfig string
}

// Check reports the first rule that the problem breaks.
func (a Attention) Check() error {
	if err := cmp.Or(
		checkTypes(a.Q.Elem, a.K.Elem, a.V.Elem, a.Out.Elem, a.Softmax),
		checkRange("g", 1, a.G), checkRange("a number of heads", 1, a.HeadsQ, a.HeadsKV),
		checkRange("a sequence length", 1, a.SeqQ, a.SeqK), checkRange("a head size", 1, a.HeadQK, a.HeadV),
		checkElements("score tensor", a.G, a.HeadsQ, a.SeqQ, a.SeqK),
		checkElements("longest operand", a.G, a.HeadsQ, max(a.SeqQ, a.SeqK), max(a.HeadQK, a.HeadV)),
	); err != nil {
		return err
	}
	if a.HeadsQ%a.HeadsKV != 0 {
		return fmt.Errorf("%d query heads do not divide among %d key heads", a.HeadsQ, a.HeadsKV)
	}
	for _, elem := range []ir.Type{a.Q.Elem, a.K.Elem, a.V.Elem, a.Softmax} {
		if isQuantized(elem) {
			return fmt.Errorf("attention takes f32, f16 or bf16, not %v", elem)
		}
	}
	return nil
}

// Module builds attention from plain ops.
func (a Attention) Module(at ir.Location) (ir.Module, error) {
	return build(at, a.Check(), func(f function) *ir.Value {
		queries, keys := a.G*a.HeadsQ, a.G*a.HeadsKV
		q := f.arg(a.Q.shaped(queries, a.SeqQ, a.HeadQK))
		k := f.arg(a.K.shaped(keys, a.HeadQK, a.SeqK))
		v := f.arg(a.V.shaped(keys, a.SeqK, a.HeadV))
		// Heads that share their keys are one longer sequence of queries.
		rows := a.HeadsQ / a.HeadsKV * a.SeqQ
		perScore := func() *ir.Value {
			return f.convert(f.reshape(f.arg(migraphx.Standard(a.Q.Elem, queries, a.SeqQ, a.SeqK)), keys, rows, a.SeqK), a.Softmax)
		}

		scores := f.dot(f.reshape(q, keys, rows, a.HeadQK), k, a.Softmax, a.PerfConfig)
		if a.Scale {
			scores = migraphx.NewElementwise(f.Builder, migraphx.MulOp, scores, perScore())
		}
		if a.Bias {
			scores = migraphx.NewElementwise(f.Builder, migraphx.AddOp, scores, perScore())
		}
		out := f.dot(f.convert(migraphx.NewSoftmax(f.Builder, scores, 2), a.V.Elem), v, a.Out.Elem, a.PerfConfig)
		return f.storeAs(out, a.Out.shaped(queries, a.SeqQ, a.HeadV))
	})
}

// Key is the problem as rocMLIR's tuning files write it.
func (a Attention) Key() string {
	return fmt.Sprintf("-t %v -transQ %v -transK %v -transV %v -transO %v -g %d -seq_len_q %d -seq_len_k %d -num_heads_q %d -num_heads_kv %d "+
		"-head_dim_qk %d -head_dim_v %d -with-attn-scale %v -with-attn-bias %v",
		a.Q.Elem, a.Q.Transposed, a.K.Transposed, a.V.Transposed, a.Out.Transposed, a.G, a.SeqQ, a.SeqK, a.HeadsQ, a.HeadsKV,
		a.HeadQK, a.HeadV, a.Scale, a.Bias)
}
