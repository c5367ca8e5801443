package llvm_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/dialects/arith"
	mathops "github.com/convir/convir/dialects/math"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

var seed = flag.Uint64("seed", 1, "picks the random inputs, and the vector length of each op")

// suite collects kernels that each apply one op to every element, and holds them to the interpreter.
type suite struct {
	*testing.T
	random  *rand.Rand
	kernels []kernel
}

func newSuite(t *testing.T) *suite { return &suite{T: t, random: rand.New(rand.NewPCG(*seed, 0))} }

// add adds an op, written with the operands %x0, %x1, ..., their types as X0, X1, ..., and the result's type as R.
func (s *suite) add(op string, result ir.Type, inputs ...buffer) *kernel {
	lanes := []int{1, 2, 3, 4, 8}[s.random.IntN(5)]
	n := affine.RoundUp(len(inputs[0].values), lanes*blockThreads)
	spell := func(shape func(ir.Type) ir.Type) string {
		text := strings.ReplaceAll(op, " R", " "+shape(result).String())
		for i, in := range inputs {
			text = strings.ReplaceAll(text, fmt.Sprint("X", i), shape(in.elem).String())
		}
		return text
	}
	k := kernel{name: spell(func(t ir.Type) ir.Type { return ir.Vector(t, lanes) }), items: n / lanes}
	k.text = fmt.Sprintf("%%lanes = arith.constant %d : index\n%%at = arith.muli %%i, %%lanes : index\n", lanes)
	var params []string
	var args []eval.Value
	for i, in := range inputs {
		in.values = slices.Repeat(in.values, affine.CeilDiv(n, len(in.values)))[:n]
		k.inputs = append(k.inputs, in)
		k.text += fmt.Sprintf("%%x%d = vector.load %%in%[1]d[%%at] : %v, %v\n", i, in, ir.Vector(in.elem, lanes))
		params = append(params, fmt.Sprintf("%%x%d: %v", i, ir.Tensor(in.elem, n)))
		args = append(args, eval.Value{Tensor: eval.Stored(ir.Tensor(in.elem, n), in.values)})
	}
	reference := parse(s, fmt.Sprintf("func.func @f(%s) -> %v {\n%%r = %s\nreturn %%r : %[2]v }",
		strings.Join(params, ", "), ir.Tensor(result, n), spell(func(t ir.Type) ir.Type { return ir.Tensor(t, n) })))
	want, err := eval.Call(s.Context(), reference.Body().First(), args...)
	if err != nil {
		s.Fatal(err)
	}
	k.want = buffer{result, want[0].Tensor.Values()}
	k.text += fmt.Sprintf("%%r = %s\nvector.store %%r, %%out[%%at] : %v, %v", k.name, k.want, ir.Vector(result, lanes))
	k.explain = func(at int) (operands string) {
		for _, in := range k.inputs {
			operands += ir.FormatScalar(in.elem, in.values[at]) + " "
		}
		return operands
	}
	s.kernels = append(s.kernels, k)
	return &s.kernels[len(s.kernels)-1]
}

func (s *suite) addCast(def *ir.OpDef, from, to ir.Type) {
	s.add(def.Name+" %x0 : X0 to R", to, buffer{from, castInputs(s.random, from, to)})
}

func (s *suite) operands(t ir.Type, n int) (inputs []buffer) {
	for _, values := range operandInputs(s.random, t, n) {
		inputs = append(inputs, buffer{t, values})
	}
	return inputs
}

func (s *suite) addUniform(def *ir.OpDef, inputs []buffer) *kernel {
	names := strings.Join([]string{"%x0", "%x1", "%x2"}[:len(inputs)], ", ")
	return s.add(def.Name+" "+names+" : R", inputs[0].elem, inputs...)
}

func TestCastsBetweenFloats(t *testing.T) {
	s := newSuite(t)
	for _, from := range floatTypes {
		for _, to := range floatTypes {
			if ir.Bits(to) > ir.Bits(from) {
				s.addCast(arith.ExtFOp, from, to)
			} else if ir.Bits(to) < ir.Bits(from) {
				s.addCast(arith.TruncFOp, from, to)
			}
		}
	}
	test(t, s.kernels)
}

func TestCastsBetweenFloatsAndIntegers(t *testing.T) {
	s := newSuite(t)
	for _, float := range floatTypes {
		for _, integer := range intTypes {
			s.addCast(arith.SIToFPOp, integer, float)
			s.addCast(arith.UIToFPOp, integer, float)
			s.addCast(arith.FPToSIOp, float, integer)
			s.addCast(arith.FPToUIOp, float, integer)
		}
	}
	test(t, s.kernels)
}

func TestCastsBetweenIntegers(t *testing.T) {
	s := newSuite(t)
	for i, narrow := range intTypes {
		for _, wide := range intTypes[i+1:] {
			s.addCast(arith.ExtSIOp, narrow, wide)
			s.addCast(arith.ExtUIOp, narrow, wide)
			s.addCast(arith.TruncIOp, wide, narrow)
		}
		for _, def := range []*ir.OpDef{arith.IndexCastOp, arith.IndexCastUIOp} {
			s.addCast(def, narrow, ir.Index)
			s.addCast(def, ir.Index, narrow)
		}
	}
	for _, pair := range [][2]ir.Type{{ir.I64, ir.F64}, {ir.I32, ir.F32}, {ir.I16, ir.BF16}, {ir.I8, ir.F8E5M2}} {
		s.addCast(arith.BitcastOp, pair[0], pair[1])
	}
	test(t, s.kernels)
}

// worksOn reports whether def takes two or three operands of type t, or one, and gives a result of that type.
func worksOn(def *ir.OpDef, t ir.Type) bool {
	if def.Operands < 1 || strings.Contains(def.Example, " to ") || slices.Contains([]*ir.OpDef{arith.CmpIOp, arith.CmpFOp, arith.SelectOp}, def) {
		return false
	}
	return strings.HasSuffix(def.Example, "f32") == ir.IsFloat(t)
}

// uniformOps are all ops of the two dialects, so a new one cannot go untested.
func uniformOps(t ir.Type) []*ir.OpDef {
	return slices.DeleteFunc(slices.Concat(arith.Dialect.Ops, mathops.Dialect.Ops), func(def *ir.OpDef) bool { return !worksOn(def, t) })
}

func TestIntegerOps(t *testing.T) {
	s := newSuite(t)
	for _, elem := range intTypes {
		for _, def := range uniformOps(elem) {
			inputs := s.operands(elem, def.Operands)
			if strings.HasPrefix(def.Name, "arith.sh") { // a shift by the width or more is undefined
				for i := range inputs[1].values {
					inputs[1].values[i] &= ir.Scalar(ir.Bits(elem) - 1)
				}
			}
			s.addUniform(def, inputs)
		}
	}
	test(t, s.kernels)
}

// lastPlaces is how many units in the last place a function may be off. Every other op is exact.
var lastPlaces = map[*ir.OpDef]float64{
	mathops.ExpOp: 1, mathops.Exp2Op: 1, mathops.LogOp: 1, mathops.Log2Op: 2, mathops.RsqrtOp: 1,
	mathops.TanhOp: 3, mathops.ErfOp: 1, mathops.PowFOp: 1,
}

func within(t ir.FloatType, places float64) func(got, want ir.Scalar) bool {
	return func(got, want ir.Scalar) bool {
		g, w := got.Float(), want.Float()
		apart := math.Abs(float64(int64(t.Encode(g) - t.Encode(w))))
		return math.Signbit(g) == math.Signbit(w) && !math.IsNaN(g) && !math.IsNaN(w) && apart <= places
	}
}

func TestFloatOps(t *testing.T) {
	s := newSuite(t)
	for _, elem := range []ir.FloatType{ir.F64, ir.F32, ir.F16, ir.BF16, ir.F8E4M3FN} {
		for _, def := range uniformOps(elem) {
			inputs := s.operands(elem, def.Operands)
			if elem == ir.F64 && (def == mathops.LogOp || def == mathops.PowFOp) { // Go's own logarithm is wrong for subnormals
				for i, x := range inputs[0].values {
					if x.Float() != 0 && math.Abs(x.Float()) < 0x1p-1022 {
						inputs[0].values[i] = ir.FloatScalar(0x1p-1022)
					}
				}
			}
			switch k := s.addUniform(def, inputs); {
			case def == mathops.Log2Op && elem == ir.F64: // near 1, Go's is good only to an absolute 2^-52
				k.agree = func(got, want ir.Scalar) bool {
					return math.Abs(got.Float()-want.Float()) <= 0x1p-52*max(math.Abs(want.Float()), 1)
				}
			case def == arith.MinNumFOp || def == arith.MaxNumFOp: // of two zeros, either will do
				k.agree = func(got, want ir.Scalar) bool { return got.Float() == want.Float() }
			case def == mathops.PowFOp && elem == ir.F64: // the logarithm's error grows with the result's exponent
				k.agree = within(elem, 2048)
			default:
				k.agree = within(elem, lastPlaces[def])
			}
		}
	}
	test(t, s.kernels)
}

func TestComparisons(t *testing.T) {
	s := newSuite(t)
	for _, elem := range []ir.Type{ir.F32, ir.F16, ir.F8E5M2FNUZ} {
		for predicate := range strings.FieldsSeq("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true") {
			s.add("arith.cmpf "+predicate+", %x0, %x1 : X0", ir.I1, s.operands(elem, 2)...)
		}
	}
	for _, elem := range []ir.Type{ir.I1, ir.I8, ir.I64} {
		for predicate := range strings.FieldsSeq("eq ne slt sle sgt sge ult ule ugt uge") {
			s.add("arith.cmpi "+predicate+", %x0, %x1 : X0", ir.I1, s.operands(elem, 2)...)
		}
	}
	for _, elem := range slices.Concat(floatTypes[:5], intTypes) {
		choices := s.operands(elem, 2)
		s.add("arith.select %x0, %x1, %x2 : X0, R", elem, buffer{ir.I1, randomValues(s.random, ir.I1, len(choices[0].values))}, choices[0], choices[1])
	}
	test(t, s.kernels)
}
