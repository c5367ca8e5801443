package problem

import (
	"cmp"
	"fmt"

	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

// Matrix says how a batch of matrices lies in memory.
type Matrix struct {
	Elem ir.Type
	// Transposed swaps the memory order of the last two dimensions.
	Transposed bool
}

func (m Matrix) shaped(batch, rows, columns int) migraphx.Shaped {
	t := migraphx.Standard(m.Elem, batch, rows, columns)
	if m.Transposed {
		return t.InOrder(0, 2, 1)
	}
	return t
}

// Gemm is a batch of G products, (A, B) -> C, with A of M x K and B of K x N.
type Gemm struct {
	G, M, N, K int
	A, B, C    Matrix
	// PerfConfig, unless empty, is the plan that the kernel must follow.
	PerfConfig string
}

// Check reports the first rule that the problem breaks.
func (g Gemm) Check() error {
	return cmp.Or(
		checkTypes(g.A.Elem, g.B.Elem, g.C.Elem),
		checkRange("g", 1, g.G), checkRange("m", 1, g.M), checkRange("n", 1, g.N), checkRange("k", 1, g.K),
		checkElements("matrix A", g.G, g.M, g.K), checkElements("matrix B", g.G, g.K, g.N), checkElements("matrix C", g.G, g.M, g.N),
	)
}

// Module builds the product.
func (g Gemm) Module(at ir.Location) (ir.Module, error) {
	return build(at, g.Check(), func(f function) *ir.Value {
		a, b := f.arg(g.A.shaped(g.G, g.M, g.K)), f.arg(g.B.shaped(g.G, g.K, g.N))
		return f.storeAs(f.dot(a, b, g.C.Elem, g.PerfConfig), g.C.shaped(g.G, g.M, g.N))
	})
}

// Key is the problem as rocMLIR's tuning files write it, which leave out how C is stored.
func (g Gemm) Key() string {
	return fmt.Sprintf("-t %s -out_datatype %v -transA %v -transB %v -g %d -m %d -n %d -k %d",
		operandTypes(g.A.Elem, g.B.Elem), g.C.Elem, g.A.Transposed, g.B.Transposed, g.G, g.M, g.N, g.K)
}

func operandTypes(a, b ir.Type) string {
	if a == b {
		return a.String()
	}
	return fmt.Sprintf("%v_%v", a, b)
}
