package rocm

import (
	"cmp"
	"errors"
	"flag"

	"github.com/convir/convir/codegen/problem"
)

// matrixFlags describe a gemm or attention, but for the types and the batch.
type matrixFlags struct {
	gemm        problem.Gemm
	attention   problem.Attention
	causal, lse bool
	keySplits   int
}

func (f *matrixFlags) register(flags *flag.FlagSet) {
	g, a := &f.gemm, &f.attention
	flags.IntVar(&g.M, "m", 0, "gemm: the rows of A and C")
	flags.IntVar(&g.N, "n", 0, "gemm: the columns of B and C")
	flags.IntVar(&g.K, "k", 0, "gemm: the length of each sum")
	for name, m := range map[string]*problem.Matrix{"A": &g.A, "B": &g.B, "C": &g.C, "Q": &a.Q, "K": &a.K, "V": &a.V, "O": &a.Out} {
		flags.BoolVar(&m.Transposed, "trans"+name, false, "store "+name+" with its last two dimensions swapped")
	}
	flags.IntVar(&a.SeqQ, "seq_len_q", 0, "attention: the number of queries")
	flags.IntVar(&a.SeqK, "seq_len_k", 0, "attention: the number of keys")
	flags.IntVar(&a.HeadQK, "head_dim_qk", 0, "attention: the length of a query and a key")
	flags.IntVar(&a.HeadV, "head_dim_v", 0, "attention: the length of a value")
	flags.IntVar(&a.HeadsQ, "num_heads_q", 1, "attention: the query heads")
	flags.IntVar(&a.HeadsKV, "num_heads_kv", 1, "attention: the key and value heads")
	flags.BoolVar(&a.Scale, "with-attn-scale", false, "attention: multiply the scores by a further argument")
	flags.BoolVar(&a.Bias, "with-attn-bias", false, "attention: add a further argument to the scores")
	// Tuning scripts spell these out at their defaults, which is all that is supported.
	flags.BoolVar(&f.causal, "causal", false, "")
	flags.BoolVar(&f.lse, "return_lse", false, "")
	flags.IntVar(&f.keySplits, "split_kv", 1, "")
}

func (g *generator) gemm(types elemTypes) (problem.Problem, error) {
	p := g.matrix.gemm
	if g.stock {
		p.M, p.K, p.N = 1024, 769, 512
	}
	p.G, p.PerfConfig = g.groups, g.perfConfig
	p.A.Elem, p.B.Elem, p.C.Elem = types.filter, types.input, types.output
	return p, cmp.Or(g.require("m", "n", "k"), p.Check())
}

func (g *generator) attention(types elemTypes) (problem.Problem, error) {
	if f := g.matrix; f.causal || f.lse || f.keySplits != 1 {
		return nil, errors.New("--causal, --return_lse and --split_kv are not supported: only plain attention is generated")
	}
	p := g.matrix.attention
	if g.stock {
		p.SeqQ, p.SeqK, p.HeadQK, p.HeadV = 1024, 1024, 32, 32
	}
	p.G, p.PerfConfig = g.groups, g.perfConfig
	p.Q.Elem, p.K.Elem, p.V.Elem, p.Out.Elem, p.Softmax = types.filter, types.input, types.input, types.output, types.softmax
	return p, cmp.Or(g.require("seq_len_q", "seq_len_k", "head_dim_qk", "head_dim_v"), p.Check())
}
