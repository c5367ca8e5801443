package amdsim

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
)

// These tests let LLVM pick the instructions for an expression, and compare the simulated result with Go's.

// number is an LLVM scalar type.
type number struct {
	name   string
	bits   int
	format ir.FloatType
}

var (
	integers = []number{{"i8", 8, 0}, {"i16", 16, 0}, {"i32", 32, 0}, {"i64", 64, 0}}
	floats   = []number{{"half", 16, ir.F16}, {"bfloat", 16, ir.BF16}, {"float", 32, ir.F32}, {"double", 64, ir.F64}}
)

func (n number) isFloat() bool { return n.name[0] != 'i' }

// expression computes %r from %a, %b and %c. T stands for their type, R for the result's, B for i1, and #x for a constant.
type expression struct {
	text   string
	result number
	// want returns the result, and whether LLVM defines it.
	want func(a, b, c uint64) (uint64, bool)
	ulps uint64
}

func integerExpressions(n number) (list []expression) {
	s := func(x uint64) int64 { return signExtend(x, n.bits) }
	add := func(text string, f func(a, b, c uint64) uint64) {
		list = append(list, expression{text, n, func(a, b, c uint64) (uint64, bool) { return f(a, b, c), true }, 0})
	}
	top, wrap := uint64(1)<<(n.bits-1), uint64(n.bits-1)
	amount := fmt.Sprintf("%%n = and T %%b, #%d\n", wrap)
	divisor := "%h = lshr T %b, #1\n%d = or T %h, #1\n"
	add("%r = add T %a, %b", func(a, b, _ uint64) uint64 { return a + b })
	add("%r = sub T #9, %b", func(_, b, _ uint64) uint64 { return 9 - b })
	add("%p = mul T %a, %c\n%r = sub T %p, %b", func(a, b, c uint64) uint64 { return a*c - b })
	add("%p = mul T %b, #-77\n%r = add T %p, %c", func(_, b, c uint64) uint64 { return c - 77*b })
	add("%r = udiv T %a, #7", func(a, _, _ uint64) uint64 { return a / 7 })
	add("%r = srem T %a, #13", func(a, _, _ uint64) uint64 { return uint64(s(a) % 13) })
	add("%m = and T %c, #127\n%r = urem T %m, #9", func(_, _, c uint64) uint64 { return c & 127 % 9 })
	add(divisor+"%r = sdiv T %a, %d", func(a, b, _ uint64) uint64 { return uint64(s(a) / int64(b>>1|1)) })
	add(amount+"%r = shl T %a, %n", func(a, b, _ uint64) uint64 { return a << (b & wrap) })
	add(amount+"%r = lshr T %a, %n", func(a, b, _ uint64) uint64 { return a >> (b & wrap) })
	add(amount+"%r = ashr T %a, %n", func(a, b, _ uint64) uint64 { return uint64(s(a) >> (b & wrap)) })
	add("%p = shl T %a, #2\n%r = ashr T %p, #5", func(a, _, _ uint64) uint64 { return uint64(s(a<<2) >> 5) })
	add("%p = shl T %c, #3\n%r = add T %p, %a", func(a, _, c uint64) uint64 { return c<<3 + a })
	add("%p = xor T %a, %b\n%q = and T %p, %c\n%r = xor T %q, %b", func(a, b, c uint64) uint64 { return (a^b)&c ^ b })
	add("%p = xor T %c, #-1\n%q = or T %p, %a\n%r = and T %q, %b", func(a, b, c uint64) uint64 { return (^c | a) & b })
	add("%p = call T @llvm.smax(T %a, T #-20)\n%r = call T @llvm.smin(T %p, T #100)", func(a, _, _ uint64) uint64 { return uint64(min(max(s(a), -20), 100)) })
	add("%p = call T @llvm.umin(T %a, T %b)\n%r = call T @llvm.umax(T %p, T %c)", func(a, b, c uint64) uint64 { return max(min(a, b), c) })
	add("%r = call T @llvm.abs(T %a, i1 false)", func(a, _, _ uint64) uint64 { return uint64(max(s(a), -s(a))) })
	add("%r = call T @llvm.ctlz(T %a, i1 false)", func(a, _, _ uint64) uint64 { return uint64(n.bits - bits.Len64(a)) })
	add("%r = call T @llvm.cttz(T %a, i1 false)", func(a, _, _ uint64) uint64 { return uint64(min(bits.TrailingZeros64(a), n.bits)) })
	add("%r = call T @llvm.ctpop(T %a)", func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) })
	add("%r = call T @llvm.bitreverse(T %a)", func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - n.bits) })
	add("%r = call T @llvm.fshr(T %a, T %b, T #3)", func(a, b, _ uint64) uint64 { return a<<(n.bits-3) | b>>3 })
	add("%r = call T @llvm.usub.sat(T %a, T %b)", func(a, b, _ uint64) uint64 { return a - min(a, b) })
	add("%r = call T @llvm.sadd.sat(T %a, T %b)", func(a, b, _ uint64) uint64 {
		if (a^(a+b))&(b^(a+b))&top != 0 {
			return top - bit(s(a) >= 0)
		}
		return a + b
	})
	for predicate, holds := range map[string]func(a, b uint64) bool{
		"eq":  func(a, b uint64) bool { return a == b },
		"slt": func(a, b uint64) bool { return s(a) < s(b) },
		"uge": func(a, b uint64) bool { return a >= b },
	} {
		add("%m = icmp "+predicate+" T %a, %b\n%r = select B %m, T %c, T #5", func(a, b, c uint64) uint64 { return pick(holds(a, b), c, 5) })
	}
	for _, to := range integers {
		if to.bits != n.bits {
			text := "%r = " + pick(to.bits > n.bits, "sext", "trunc") + " T %a to R"
			list = append(list, expression{text, to, func(a, _, _ uint64) (uint64, bool) { return uint64(s(a)), true }, 0})
		}
	}
	for _, to := range floats {
		ulps := bit(to.bits == 16 && n.bits > 16) // LLVM rounds twice, through f32
		list = append(list,
			expression{"%r = sitofp T %a to R", to, func(a, _, _ uint64) (uint64, bool) { return roundExact(to, new(big.Float).SetInt64(s(a))), true }, ulps},
			expression{"%r = uitofp T %a to R", to, func(a, _, _ uint64) (uint64, bool) { return roundExact(to, new(big.Float).SetUint64(a)), true }, ulps})
	}
	return list
}

func roundExact(to number, x *big.Float) uint64 {
	rounded, _ := x.SetPrec(uint(to.format.MantissaBits() + 1)).Float64()
	return to.format.Encode(rounded)
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func floatExpressions(n number) (list []expression) {
	value := n.format.Decode
	add := func(text string, ulps uint64, f func(a, b, c float64) float64) {
		list = append(list, expression{text, n, func(a, b, c uint64) (uint64, bool) { return n.format.Encode(f(value(a), value(b), value(c))), true }, ulps})
	}
	add("%r = fadd T %a, %b", 0, func(a, b, _ float64) float64 { return a + b })
	add("%r = fsub T #1.0, %b", 0, func(_, b, _ float64) float64 { return 1 - b })
	add("%r = fmul T %a, #2.5", 0, func(a, _, _ float64) float64 { return a * 2.5 })
	add("%p = call T @llvm.fabs(T %a)\n%q = fneg T %p\n%r = fmul T %q, %b", 0, func(a, b, _ float64) float64 { return -math.Abs(a) * b })
	add("%r = fdiv T %a, %b", 0, func(a, b, _ float64) float64 { return a / b })
	add("%r = call T @llvm.fma(T %a, T %b, T %c)", bit(n.bits == 16), math.FMA)
	add("%r = call T @llvm.copysign(T #3.0, T %c)", 0, func(_, _, c float64) float64 { return math.Copysign(3, c) })
	add("%r = call T @llvm.maximum(T %a, T %b)", 0, func(a, b, _ float64) float64 { return max(a, b) })
	add("%p = call T @llvm.maxnum(T %a, T #-3.0)\n%r = call T @llvm.minnum(T %p, T #6.0)", 0,
		func(a, _, _ float64) float64 { return pick(math.IsNaN(a), -3, min(max(a, -3), 6)) })
	add("%m = fcmp ult T %a, %b\n%r = select B %m, T %c, T %a", 0, func(a, b, c float64) float64 { return pick(a >= b, a, c) })
	add("%m = fcmp one T %a, %b\n%r = select B %m, T %c, T #0.5", 0, func(a, b, c float64) float64 { return pick(a < b || a > b, c, 0.5) })
	add("%m = call B @llvm.is.fpclass(T %a, i32 548)\n%r = select B %m, T %b, T %c", 0,
		func(a, b, c float64) float64 { return pick(math.IsInf(a, 0) || a == 0 && math.Signbit(a), b, c) })
	functions := map[string]func(float64) float64{
		"sqrt": math.Sqrt, "floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc, "round": math.Round, "roundeven": math.RoundToEven,
	}
	for name, f := range functions {
		add("%r = call T @llvm."+name+"(T %a)", bit(name == "sqrt" && n.format == ir.BF16), func(a, _, _ float64) float64 { return f(a) })
	}
	if n.format == ir.F32 || n.format == ir.F16 {
		add("%r = call T @llvm.exp(T %a)", 2, func(a, _, _ float64) float64 { return math.Exp(a) })
		add("%r = call T @llvm.log(T %a)", 2, func(a, _, _ float64) float64 { return math.Log(a) })
	}
	for _, to := range floats {
		if to.bits != n.bits {
			text := "%r = " + pick(to.bits > n.bits, "fpext", "fptrunc") + " T %a to R"
			list = append(list, expression{text, to, func(a, _, _ uint64) (uint64, bool) { return to.format.Encode(value(a)), true }, bit(to.bits == 16 && n.bits == 64)})
		}
	}
	if n.format == ir.F16 {
		list = append(list, expression{"%p = fpext T %b to R\n%q = fpext T %c to R\n%r = call R @llvm.fma(R %p, R %q, R #2.0)", floats[2],
			func(_, b, c uint64) (uint64, bool) { return ir.F32.Encode(value(b)*value(c) + 2), true }, 0})
	}
	for _, to := range integers {
		limit := math.Ldexp(1, to.bits-1)
		list = append(list,
			expression{"%r = fptosi T %a to R", to, func(a, _, _ uint64) (uint64, bool) { return uint64(int64(value(a))), math.Abs(value(a)) < limit }, 0},
			expression{"%r = fptoui T %a to R", to, func(a, _, _ uint64) (uint64, bool) { return uint64(value(a)), value(a) >= 0 && value(a) < 2*limit }, 0})
	}
	return list
}

// sample draws an input, often one at an edge.
func sample(rng *rand.Rand, n number) uint64 {
	if !n.isFloat() {
		edges := []uint64{0, 1, ones(n.bits), 1 << (n.bits - 1), ones(n.bits - 1)}
		return pick(rng.IntN(4) == 0, edges[rng.IntN(len(edges))], uint64(int64(rng.Uint64())>>rng.IntN(64))&ones(n.bits))
	}
	edges := []float64{0, math.Copysign(0, -1), 1, 2.5, -0.5, math.Inf(1), math.Inf(-1), math.NaN(), n.format.Max(), n.format.Decode(3)}
	return n.format.Encode(pick(rng.IntN(4) == 0, edges[rng.IntN(len(edges))], math.Ldexp(rng.NormFloat64(), rng.IntN(20)-8)))
}

// variant is a way of laying an expression over a wave, which steers LLVM to one family of instructions.
type variant struct {
	name    string
	width   int  // of the vectors, or 1 for scalars
	uniform bool // all lanes compute the same
}

const samples = 128

var (
	placeholder = regexp.MustCompile(`\b[TRB]\b|#[-\d.]+`)
	local       = regexp.MustCompile(`%[d-z]\b`)
)

func (v variant) typeOf(name string) string {
	return pick(v.width == 1, name, fmt.Sprintf("<%d x %s>", v.width, name))
}

// kernel computes every expression; the ith one's results start at byte 8*samples*i.
func (v variant) kernel(n number, list []expression) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%%at = %s\n", pick(v.uniform, "call i32 @llvm.amdgcn.workgroup.id.x()", "add i32 %id, 0"))
	address := func(name, base, element string, offset int) {
		fmt.Fprintf(&b, "%%%s.row = getelementptr i8, ptr addrspace(1) %%%s, i32 %d\n", name, base, offset)
		fmt.Fprintf(&b, "%%%[1]s.at = getelementptr %[2]s, ptr addrspace(1) %%%[1]s.row, i32 %%at\n", name, v.typeOf(element))
	}
	for i, name := range []string{"a", "b", "c"} {
		address(name, "in", n.name, i*samples*n.bits/8)
		fmt.Fprintf(&b, "%%%[1]s = load %[2]s, ptr addrspace(1) %%%[1]s.at\n", name, v.typeOf(n.name))
	}
	for i, e := range list {
		for line := range strings.SplitSeq(local.ReplaceAllString(e.text, "${0}"+strconv.Itoa(i)), "\n") {
			element := pick(strings.Contains(line, "R #"), e.result.name, n.name)
			fmt.Fprintln(&b, placeholder.ReplaceAllStringFunc(line, func(word string) string {
				if constant, ok := strings.CutPrefix(word, "#"); ok {
					return pick(v.width == 1, constant, "splat ("+element+" "+constant+")")
				}
				return v.typeOf(map[string]string{"T": n.name, "R": e.result.name, "B": "i1"}[word])
			}))
		}
		result := "r" + strconv.Itoa(i)
		address(result, "out", e.result.name, 8*samples*i)
		fmt.Fprintf(&b, "store %[2]s %%%[1]s, ptr addrspace(1) %%%[1]s.at\n", result, v.typeOf(e.result.name))
	}
	return kernelText(n.name+v.name, b.String())
}

func (e expression) accepts(got, want uint64) bool {
	if e.result.isFloat() && math.IsNaN(e.result.format.Decode(want)) {
		return math.IsNaN(e.result.format.Decode(got))
	}
	return max(got, want)-min(got, want) <= e.ulps
}

func TestArithmetic(t *testing.T) {
	variants := []variant{{"scalar", 1, false}, {"vector", 2, false}, {"uniform", 1, true}}
	if *everyChip {
		variants = append(variants, variant{"long", 4, false}, variant{"uniformvector", 2, true})
	}
	onChips(t, []string{"gfx950", "gfx1100", "gfx1201"}, func(t *testing.T, arch string) {
		var source strings.Builder
		expressions := map[number][]expression{}
		for i := range 4 {
			expressions[integers[i]], expressions[floats[i]] = integerExpressions(integers[i]), floatExpressions(floats[i])
		}
		for n, list := range expressions {
			for _, v := range variants {
				source.WriteString(v.kernel(n, list))
			}
		}
		program := build(t, arch, source.String())
		for n, list := range expressions {
			rng, in := rand.New(rand.NewPCG(1, 2)), make([]byte, 3*samples*n.bits/8)
			for i := range 3 * samples {
				put(in, i, n.bits, sample(rng, n))
			}
			for _, v := range variants {
				d := oneBlock(n.name+v.name, samples/v.width)
				if v.uniform {
					d.Grid, d.Block = d.Block, d.Grid
				}
				out := run(t, program, d, in, 8*samples*len(list))
				for i, e := range list {
					e.check(t, v, n, in, out[8*samples*i:])
				}
			}
		}
	})
}

func (e expression) check(t *testing.T, v variant, n number, in, out []byte) {
	input := func(i int) (a, b, c uint64) {
		return get(in, i, n.bits), get(in, samples+i, n.bits), get(in, 2*samples+i, n.bits)
	}
	// LLVM lets an undefined element spill into the others of its vector.
	spoiled := map[int]bool{}
	for i := range samples {
		if _, defined := e.want(input(i)); !defined {
			spoiled[i/v.width] = true
		}
	}
	for i := range samples {
		a, b, c := input(i)
		want, _ := e.want(a, b, c)
		if got, want := get(out, i, e.result.bits), want&ones(e.result.bits); !spoiled[i/v.width] && !e.accepts(got, want) {
			t.Errorf("%s %s: %q (R = %s) of %#x, %#x, %#x is %#x, want %#x", v.name, n.name, e.text, e.result.name, a, b, c, got, want)
			return
		}
	}
}

func TestFMARoundsOnce(t *testing.T) {
	// The product lies on a tie of f32, and the addend is too small for float64 to keep beside it.
	x, tiny := f32.round(1+0x1p-12), f32.round(0x1p-80)
	if got, want := vectorOperations()["fma_f32"].value(x, x, tiny), f32.round(1+0x1p-11+0x1p-23); got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}
