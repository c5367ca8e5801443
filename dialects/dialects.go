// Package dialects lists the dialects that convir comes with. Each is a package in this folder.
package dialects

import (
	"github.com/convir/convir/dialects/affine"
	"github.com/convir/convir/dialects/amdgpu"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/math"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/dialects/mhal"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
)

// All returns every dialect, from the input language down to the hardware, in a new slice.
func All() []*ir.Dialect {
	return []*ir.Dialect{
		fn.Dialect, mhal.Dialect, migraphx.Dialect,
		linalg.Dialect, tensor.Dialect, arith.Dialect, math.Dialect,
		affine.Dialect, scf.Dialect, memref.Dialect, vector.Dialect,
		gpu.Dialect, amdgpu.Dialect, nvgpu.Dialect, convir.Dialect,
	}
}
