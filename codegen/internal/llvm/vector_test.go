package llvm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
)

// rowwise returns a kernel in which each item turns a row of the input, %x of type X, into a row of the output, %r of type R.
// The text may also use ELEM, IN and OUT for types, and %from and %to for where its rows begin.
func rowwise(text string, elem, result ir.Type, lanes int, want func(item int, x []ir.Scalar) []ir.Scalar) kernel {
	random := rand.New(rand.NewPCG(*seed, 0))
	in, out := buffer{elem: elem}, buffer{elem: result}
	for item := range blockThreads {
		x := make([]ir.Scalar, lanes)
		for i := range x { // so small that sums and products of a few are exact in any order
			if x[i] = ir.Fit(elem, ir.IntScalar(random.Int64N(5)-2)); ir.IsFloat(elem) {
				x[i] = ir.FloatScalar(float64(random.IntN(5) - 2))
			}
		}
		in.values, out.values = append(in.values, x...), append(out.values, want(item, x)...)
	}
	results := len(out.values) / blockThreads
	fill := strings.NewReplacer(" X", " "+ir.Vector(elem, lanes).String(), " R", " "+ir.Vector(result, results).String(),
		"ELEM", elem.String(), "IN", in.String(), "OUT", out.String(), "MASK", ir.Vector(ir.I1, lanes).String())
	return kernel{name: fill.Replace(text), items: blockThreads, inputs: []buffer{in}, want: out, text: fill.Replace(fmt.Sprintf(`
		%%lanes = arith.constant %d : index
		%%results = arith.constant %d : index
		%%from = arith.muli %%i, %%lanes : index
		%%to = arith.muli %%i, %%results : index
		%%x = vector.load %%in0[%%from] : IN, X
		%s
		vector.store %%r, %%out[%%to] : OUT, R`, lanes, results, text))}
}

// forEachLayout covers the ways in which vectors lie in registers: packed in words or not, whole or in parts.
func forEachLayout(add func(elem ir.Type, lanes int)) {
	for _, elem := range []ir.Type{ir.I8, ir.F16, ir.F32, ir.I64} {
		for _, lanes := range []int{2, 3, 8} {
			add(elem, lanes)
		}
	}
}

func TestRearrangements(t *testing.T) {
	var kernels []kernel
	random := rand.New(rand.NewPCG(*seed, 0))
	forEachLayout(func(elem ir.Type, n int) {
		add := func(positions []int, format string, args ...any) {
			kernels = append(kernels, rowwise(fmt.Sprintf(format, args...), elem, elem, n, func(_ int, x []ir.Scalar) (r []ir.Scalar) {
				for _, at := range positions {
					r = append(r, x[at%n])
				}
				return r
			}))
		}
		identity := random.Perm(n)
		slices.Sort(identity)
		a, b, mask := random.IntN(n), random.IntN(n), random.Perm(2 * n)[:1+random.IntN(2*n)]
		extract := fmt.Sprintf("%%a = vector.extract %%x[%d] : ELEM from X\n%%b = vector.extract %%x[%d] : ELEM from X\n", a, b)
		add(slices.Repeat([]int{a}, 4), "%s%%r = vector.broadcast %%a : ELEM to R", extract)
		add([]int{a, b, b, a}, "%s%%r = vector.from_elements %%a, %%b, %%b, %%a : R", extract)
		add(slices.Replace(slices.Clone(identity), b, b+1, a), "%s%%r = vector.insert %%a, %%x[%d] : ELEM into X", extract, b)
		add(mask, "%%y = vector.load %%in0[%%from] : IN, X\n%%r = vector.shuffle %%x, %%y %v : X, X", ir.IntArray(mask...))
		add(identity[a:], "%%r = vector.extract_strided_slice %%x {offsets = [%d], sizes = [%d], strides = [1]} : X to R", a, n-a)
		add(identity, "%%y = vector.shape_cast %%x : X to vector<1x%dxELEM>\n%%r = vector.shape_cast %%y : vector<1x%[1]dxELEM> to R", n)
		kernels = append(kernels, rowwise("%r = vector.bitcast %x : X to R", elem, ir.I8, n, func(_ int, x []ir.Scalar) (r []ir.Scalar) {
			for i := range n * ir.Bytes(elem) {
				r = append(r, ir.Decode(ir.I8, ir.Encode(elem, x[i/ir.Bytes(elem)])>>(i%ir.Bytes(elem)*8)))
			}
			return r
		}))
	})
	test(t, kernels)
}

func TestReductions(t *testing.T) {
	folds := map[string]func(x, y float64) float64{
		"add": func(x, y float64) float64 { return x + y }, "mul": func(x, y float64) float64 { return x * y },
		"min": func(x, y float64) float64 { return min(x, y) }, "max": func(x, y float64) float64 { return max(x, y) },
	}
	var kernels []kernel
	forEachLayout(func(elem ir.Type, n int) {
		kinds := []string{"add", "mul", "minsi", "maxsi"}
		if ir.IsFloat(elem) {
			kinds = []string{"add", "mul", "minimumf", "maxnumf"}
		}
		for _, kind := range kinds {
			text := `%start = vector.extract %x[0] : ELEM from X
				%folded = vector.reduction <` + kind + `>, %x, %start : X into ELEM
				%r = vector.broadcast %folded : ELEM to R`
			kernels = append(kernels, rowwise(text, elem, elem, n, func(_ int, x []ir.Scalar) []ir.Scalar {
				folded := x[0].Number(elem)
				for _, s := range x {
					folded = folds[kind[:3]](folded, s.Number(elem))
				}
				if ir.IsFloat(elem) {
					return []ir.Scalar{ir.FloatScalar(folded)}
				}
				return []ir.Scalar{ir.Fit(elem, ir.IntScalar(int64(folded)))}
			}))
		}
	})
	test(t, kernels)
}

func TestMaskedAccesses(t *testing.T) {
	masks := []struct {
		text string
		set  func(item, lane int) bool
	}{{`%five = arith.constant 5 : index
		%count = arith.subi %i, %five : index
		%mask = vector.create_mask %count : MASK`, func(item, lane int) bool { return lane < item-5 },
	}, {`%five = arith.constant 5 : index
		%set = arith.cmpi sgt, %i, %five : index
		%mask = vector.broadcast %set : i1 to MASK`, func(item, _ int) bool { return item > 5 },
	}}
	var kernels []kernel
	forEachLayout(func(elem ir.Type, n int) {
		for _, mask := range masks {
			for _, access := range []string{
				`%r = vector.maskedload %in0[%from], %mask, %zeros : IN, MASK, X into X`,
				`%r = arith.select %mask, %x, %zeros : MASK, X`,
				`vector.store %zeros, %out[%to] : OUT, X
				vector.maskedstore %out[%to], %mask, %x : OUT, MASK, X
				%r = vector.load %out[%to] : OUT, X`,
			} {
				zeros := "\n%zeros = arith.constant " + ir.Dense(ir.Vector(elem, n), 0).String() + "\n"
				kernels = append(kernels, rowwise(mask.text+zeros+access, elem, elem, n, func(item int, x []ir.Scalar) []ir.Scalar {
					r := make([]ir.Scalar, n)
					for lane := range r {
						if mask.set(item, lane) {
							r[lane] = x[lane]
						}
					}
					return r
				}))
			}
		}
	})
	test(t, kernels)
}

func TestConstants(t *testing.T) {
	var kernels []kernel
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, elem := range slices.Concat(floatTypes, intTypes, []ir.Type{ir.Index}) {
		for _, values := range [][]ir.Scalar{corners(elem)[:16], randomValues(random, elem, 3), randomValues(random, elem, 1)} {
			text := "%r = arith.constant " + ir.Dense(ir.Vector(elem, len(values)), values...).String()
			kernels = append(kernels, rowwise(text, ir.I8, elem, 1, func(int, []ir.Scalar) []ir.Scalar { return values }))
		}
	}
	test(t, kernels)
}

// Each item takes as many steps as its number, and turns its row at every other one.
func TestLoopsAndBranchesCarryVectors(t *testing.T) {
	var kernels []kernel
	forEachLayout(func(elem ir.Type, n int) {
		turn := make([]int, n)
		for i := range turn {
			turn[i] = (i + 1) % n
		}
		text := `%zero = arith.constant 0 : index
			%one = arith.constant 1 : index
			%r = scf.for %step = %zero to %i step %one iter_args(%y = %x) -> ( X) {
				%odd = arith.index_cast %step : index to i1
				%next = scf.if %odd -> ( X) {
					%turned = vector.shuffle %y, %y ` + ir.IntArray(turn...).String() + ` : X, X
					scf.yield %turned : X
				} else {
					scf.yield %y : X
				}
				scf.yield %next : X
			}`
		kernels = append(kernels, rowwise(text, elem, elem, n, func(item int, x []ir.Scalar) []ir.Scalar {
			return slices.Concat(x[item/2%n:], x[:item/2%n])
		}))
	})
	test(t, kernels)
}

// LLVM turns chains of byte products into AMD's dot instructions, and takes any op that feeds such a chain for an addition.
func TestByteProductsBesideOtherOps(t *testing.T) {
	const text = `%wide = arith.extsi %x : X to vector<4xi32>
		%a = vector.extract %wide[0] : i32 from vector<4xi32>
		%b = vector.extract %wide[1] : i32 from vector<4xi32>
		%c = vector.extract %wide[2] : i32 from vector<4xi32>
		%d = vector.extract %wide[3] : i32 from vector<4xi32>
		%ab = arith.muli %a, %b : i32
		%cd = arith.muli %c, %d : i32
		%larger = arith.maxsi %ab, %c : i32
		%sum = arith.addi %cd, %larger : i32
		%r = vector.broadcast %sum : i32 to R`
	test(t, []kernel{rowwise(text, ir.I8, ir.I32, 4, func(_ int, x []ir.Scalar) []ir.Scalar {
		return []ir.Scalar{ir.IntScalar(x[2].Int()*x[3].Int() + max(x[0].Int()*x[1].Int(), x[2].Int()))}
	})})
}
