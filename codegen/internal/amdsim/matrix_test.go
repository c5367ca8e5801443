package amdsim

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/internal/amdlayouts"
	"github.com/convir/convir/ir"
)

func TestLayoutsAgainstAMDTables(t *testing.T) {
	for _, table := range amdlayouts.Tables(t) {
		d := decoder{}
		form, ok := d.matrixForm(strings.TrimPrefix(table.Mnemonic, "v_"))
		if strings.HasSuffix(table.Mnemonic, "xf32") && !ok {
			continue // convir's f32 is never TF32
		}
		if !ok {
			t.Errorf("%s is not modelled", table.Mnemonic)
			continue
		}
		layout := layoutOf(must(chipNamed(table.Arch))(t).generation, form.shape)
		got := map[amdlayouts.Place]amdlayouts.Entry{}
		add := func(matrix string, rows, cols int, locate placement) {
			for i := range rows * cols {
				lane, element := locate(i/cols, i%cols)
				entry := amdlayouts.Entry{Row: i / cols, Col: i % cols}
				got[amdlayouts.Place{Matrix: matrix, Lane: lane, Element: element}] = entry
				if layout.mirrored && matrix != "D" {
					got[amdlayouts.Place{Matrix: matrix, Lane: lane + 16, Element: element}] = entry
				}
			}
		}
		add("A", form.tile, form.k, layout.input)
		add("B", form.k, form.tile, placement(layout.input).transposed)
		add("D", form.tile, form.tile, layout.output)
		table.Compare(t, got)
	}
}

// product is a matrix intrinsic.
type product struct {
	intrinsic, operand string
	tile, k            int
	elem               ir.Type
}

// mfmas returns a 32x32 intrinsic and its 16x16 twin.
func mfmas(sum, suffix, operand string, k int, elem ir.Type) []product {
	return []product{
		{fmt.Sprintf("mfma.%s.32x32x%d%s", sum, k, suffix), operand, 32, k, elem},
		{fmt.Sprintf("mfma.%s.16x16x%d%s", sum, 2*k, suffix), operand, 16, 2 * k, elem},
	}
}

func wmma(name, operand string, elem ir.Type) []product {
	return []product{{"wmma." + name, operand, 16, 16, elem}}
}

var products = map[string][][]product{
	"gfx908": {mfmas("f32", "f32", "float", 2, ir.F32), mfmas("f32", "bf16", "<2 x i16>", 4, ir.BF16), mfmas("i32", "i8", "i32", 8, ir.I8)},
	"gfx90a": {
		mfmas("f32", "f16", "<4 x half>", 8, ir.F16), mfmas("f32", "bf16.1k", "<4 x i16>", 8, ir.BF16),
		{{"mfma.f64.16x16x4f64", "double", 16, 4, ir.F64}},
	},
	"gfx942": {
		mfmas("f32", "f16", "<4 x half>", 8, ir.F16), mfmas("i32", ".i8", "i64", 16, ir.I8),
		mfmas("f32", ".fp8.fp8", "i64", 16, ir.F8E4M3FNUZ), mfmas("f32", ".bf8.bf8", "i64", 16, ir.F8E5M2FNUZ),
	},
	"gfx950": {
		mfmas("f32", ".f16", "<8 x half>", 16, ir.F16), mfmas("f32", ".bf16", "<8 x bfloat>", 16, ir.BF16),
		mfmas("i32", ".i8", "<4 x i32>", 32, ir.I8), mfmas("f32", ".fp8.fp8", "i64", 16, ir.F8E4M3FN),
	},
	"gfx1100": {
		wmma("f32.16x16x16.f16", "<16 x half>", ir.F16), wmma("f32.16x16x16.bf16", "<16 x i16>", ir.BF16), wmma("i32.16x16x16.iu8", "<4 x i32>", ir.I8),
	},
	"gfx1201": {
		wmma("f32.16x16x16.f16", "<8 x half>", ir.F16), wmma("i32.16x16x16.iu8", "<2 x i32>", ir.I8),
		wmma("f32.16x16x16.fp8.fp8", "<2 x i32>", ir.F8E4M3FN), wmma("f32.16x16x16.bf8.bf8", "<2 x i32>", ir.F8E5M2),
	},
}

func (p product) wave() int { return pick(strings.HasPrefix(p.intrinsic, "wmma"), 32, 64) }

func (p product) sum() (ir.Type, string) {
	switch p.elem {
	case ir.I8:
		return ir.I32, "i32"
	case ir.F64:
		return ir.F64, "double"
	}
	return ir.F32, "float"
}

// laneBytes is the room that the tests give each lane's part of a matrix.
const laneBytes = 64

// kernel multiplies A by B, repeats times over. They lie one after the other in %in.
func (p product) kernel(repeats int) string {
	_, sum := p.sum()
	sums := fmt.Sprintf("<%d x %s>", p.tile*p.tile/p.wave(), sum)
	args := "OPERAND %a, OPERAND %b, SUMS %c, i32 0, i32 0, i32 0"
	if p.wave() == 32 {
		args = pick(p.elem == ir.I8, "i1 true, OPERAND %a, i1 true, OPERAND %b, SUMS %c, i1 false", "OPERAND %a, OPERAND %b, SUMS %c")
	}
	return kernelText(p.intrinsic, strings.NewReplacer("OPERAND", p.operand, "SUMS", sums).Replace(fmt.Sprintf(`
  %%a.at = getelementptr [64 x i8], ptr addrspace(1) %%in, i32 %%id
  %%b.at = getelementptr [64 x i8], ptr addrspace(1) %%a.at, i32 64
  %%d.at = getelementptr [64 x i8], ptr addrspace(1) %%out, i32 %%id
  %%a = load OPERAND, ptr addrspace(1) %%a.at
  %%b = load OPERAND, ptr addrspace(1) %%b.at
  br label %%loop
loop:
  %%i = phi i32 [1, %%0], [%%next, %%loop]
  %%c = phi SUMS [zeroinitializer, %%0], [%%d, %%loop]
  %%d = call SUMS @llvm.amdgcn.%s(%s)
  %%next = add i32 %%i, 1
  %%more = icmp ult i32 %%i, %d
  br i1 %%more, label %%loop, label %%done
done:
  store SUMS %%d, ptr addrspace(1) %%d.at`, p.intrinsic, args, repeats)))
}

func TestMatrixProducts(t *testing.T) {
	for arch, groups := range products {
		for _, group := range groups {
			for _, p := range group {
				t.Run(arch+"/"+p.intrinsic, func(t *testing.T) {
					t.Parallel()
					p.test(t, arch)
				})
			}
		}
	}
}

func (p product) test(t *testing.T, arch string) {
	const repeats = 3
	sum, _ := p.sum()
	layout := layoutOf(must(chipNamed(arch))(t).generation, shape{p.tile, p.k, ir.Bits(p.elem), ir.Bits(sum)})
	rng, in := rand.New(rand.NewPCG(3, 4)), make([]byte, 2*maxLanes*laneBytes)
	var inputs [2][maxTile][maxDepth]int
	for side := range inputs {
		for i := range p.tile * p.k {
			x := rng.IntN(15) - 7
			inputs[side][i/p.k][i%p.k] = x
			bits := uint64(x)
			if format, ok := p.elem.(ir.FloatType); ok {
				bits = format.Encode(float64(x))
			}
			lane, element := layout.input(i/p.k, i%p.k)
			put(in[(side*maxLanes+lane)*laneBytes:], element, ir.Bits(p.elem), bits)
			if layout.mirrored {
				put(in[(side*maxLanes+lane+16)*laneBytes:], element, ir.Bits(p.elem), bits)
			}
		}
	}
	out := run(t, build(t, arch, p.kernel(repeats)), oneBlock(p.intrinsic, p.wave()), in, maxLanes*laneBytes)
	for i := range p.tile * p.tile {
		row, col, want := i/p.tile, i%p.tile, 0
		for k := range p.k {
			want += repeats * inputs[0][row][k] * inputs[1][col][k]
		}
		lane, element := layout.output(row, col)
		if got := ir.Decode(sum, get(out[lane*laneBytes:], element, ir.Bits(sum))).Number(sum); got != float64(want) {
			t.Fatalf("D[%d][%d] is %v, want %d", row, col, got, want)
		}
	}
}

func TestMatrixFaults(t *testing.T) {
	in := make([]byte, 2*maxLanes*laneBytes)
	mfma := products["gfx942"][0][0]
	wantFault(t, build(t, "gfx942", mfma.kernel(1)), oneBlock(mfma.intrinsic, 63), in, "needs every lane")

	in[17*laneBytes] = 1
	wmma := products["gfx1100"][0][0]
	wantFault(t, build(t, "gfx1100", wmma.kernel(1)), oneBlock(wmma.intrinsic, 32), in, "must repeat lanes 0 to 15")
}

func BenchmarkMatrix(b *testing.B) {
	const repeats = 1000
	for _, arch := range []string{"gfx942", "gfx1201"} {
		b.Run(arch, func(b *testing.B) {
			p := products[arch][0][0]
			program := build(b, arch, p.kernel(repeats))
			for b.Loop() {
				run(b, program, oneBlock(p.intrinsic, p.wave()), make([]byte, 2*maxLanes*laneBytes), maxLanes*laneBytes)
			}
			b.ReportMetric(float64(b.N*repeats*p.tile*p.tile*p.k)/1e6/b.Elapsed().Seconds(), "MMAC/s")
		})
	}
}
