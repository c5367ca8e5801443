package verify

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// subject is a function with arguments, on which kernels written in Go can be judged.
type subject struct {
	device  runtime.Device
	fn      *runtime.Function
	args    [][]float64
	memory  *array.Resident
	checker *Checker
}

// newSubject draws arguments for the function in text. adjust, if not nil, may change them.
func newSubject(t testing.TB, text string, adjust func(args []array.Array)) *subject {
	m := must(asm.Parse("test.mlir", []byte(text), asm.Options{Dialects: dialects.All()}))
	s := &subject{device: must(devices.Open("interp")), fn: &must(build.Program(t.Context(), m, build.Options{Arch: build.Interpreter})).Functions[0]}
	t.Cleanup(func() { s.device.Close() })
	args := must(RandomArgs(m, s.fn, 1))
	if adjust != nil {
		adjust(args)
	}
	for _, a := range args {
		s.args = append(s.args, array.Values[float64](a))
	}
	s.memory = must(array.Upload(s.device, s.fn, args))
	s.checker = must(NewChecker(t.Context(), s.device, m, build.For(s.device.Info()), s.fn, args))
	return s
}

// unwritten, as a kernel's value, leaves the element alone.
const unwritten = -12345

type goModule struct {
	runtime.Module
	device runtime.Device
	values func(args [][]float64) []float64
}

func (m goModule) Launch(_ context.Context, call runtime.Call) error {
	result, buffer := must(array.New(call.Function.Results[0])), call.Buffers[len(call.Buffers)-1]
	if err := m.device.Read(result.Data, buffer); err != nil {
		return err
	}
	var args [][]float64
	for i, t := range call.Function.Args {
		arg := must(array.New(t))
		if err := m.device.Read(arg.Data, call.Buffers[i]); err != nil {
			return err
		}
		args = append(args, array.Values[float64](arg))
	}
	for i, x := range m.values(args) {
		value := ir.FloatScalar(x)
		if !ir.IsFloat(result.Elem) {
			value = ir.IntScalar(int64(x))
		}
		if x != unwritten {
			ir.Store(result.Elem, result.Data, result.Offset(i), value)
		}
	}
	return m.device.Write(buffer, result.Data)
}

func (s *subject) kernel(values []float64) *build.Kernel {
	return s.computing(func([][]float64) []float64 { return values })
}

func (s *subject) computing(values func(args [][]float64) []float64) *build.Kernel {
	return &build.Kernel{Module: goModule{device: s.device, values: values}, Device: s.device, Function: s.fn}
}

// judge returns the verdict on a kernel that gives these values.
func (s *subject) judge(t testing.TB, values []float64) Result {
	t.Helper()
	_, report, err := s.checker.Check(t.Context(), s.kernel(values), s.memory)
	if err != nil {
		t.Fatal(err)
	}
	if (report.Err() == nil) != report[0].OK() {
		t.Fatalf("the verdict is %v, but the error is %v", report[0], report.Err())
	}
	return report[0]
}

func (s *subject) expect(t *testing.T, name string, sound bool, values []float64) {
	t.Helper()
	if r := s.judge(t, values); r.OK() != sound {
		t.Errorf("%s: %v\n%s", name, r, r.Details(3))
	}
}

func changed(values []float64, i int, x float64) []float64 {
	values = slices.Clone(values)
	values[i] = x
	return values
}

// conv is a 1-D convolution of three taps, with a padding of 1 and the result channels last.
type conv struct {
	op, in, out string
	c, k, w     int
}

func (c conv) text() string {
	x := fmt.Sprintf("<1x%dx%dx%s, %dx%dx1>", c.c, c.w, c.in, c.c*c.w, c.w)
	w := fmt.Sprintf("<%dx%dx3x%s, %dx3x1>", c.k, c.c, c.in, c.c*3)
	y := fmt.Sprintf("<1x%dx%dx%s, %dx1x%d>", c.k, c.w, c.out, c.k*c.w, c.k)
	return fmt.Sprintf(`func.func @main(%%x: !migraphx.shaped%s, %%w: !migraphx.shaped%s) -> !migraphx.shaped%s {
  %%y = migraphx.%s %%x, %%w {dilation = [1], group = 1 : i64, padding = [1, 1], stride = [1]} : %[1]s, %[2]s -> %[3]s
  return %%y : !migraphx.shaped%[3]s
}`, x, w, y, c.op)
}

// compute hands sum the products of each element, tap after tap.
func (c conv) compute(s *subject, sum func(terms []float64) float64) []float64 {
	var values []float64
	terms := make([]float64, 3*c.c)
	for k := range c.k {
		for o := range c.w {
			for i := range terms {
				terms[i] = 0
				if tap, ch := i/c.c, i%c.c; o+tap >= 1 && o+tap <= c.w {
					terms[i] = s.args[0][ch*c.w+o+tap-1] * s.args[1][(k*c.c+ch)*3+tap]
				}
			}
			values = append(values, sum(terms))
		}
	}
	return values
}

func sumIn(t ir.FloatType) func([]float64) float64 {
	return func(terms []float64) (sum float64) {
		for _, x := range terms {
			sum = t.Round(sum + x)
		}
		return sum
	}
}

// truncating adds as a matrix unit does: each block of terms is aligned to the largest and cut to that many bits.
func truncating(block, bits int) func([]float64) float64 {
	cut := func(x, largest float64, bits int) float64 {
		_, exponent := math.Frexp(largest)
		return math.Ldexp(math.Trunc(math.Ldexp(x, bits-exponent)), exponent-bits)
	}
	return func(terms []float64) (sum float64) {
		for chunk := range slices.Chunk(terms, block) {
			largest := max(math.Abs(sum), slices.Max(chunk), -slices.Min(chunk))
			sum = cut(sum, largest, bits)
			for _, x := range chunk {
				sum += cut(x, largest, bits)
			}
			sum = cut(sum, sum, min(bits, 24))
		}
		return sum
	}
}

func splitIn(parts, kept int) func([]float64) float64 {
	return func(terms []float64) float64 {
		var partials []float64
		for chunk := range slices.Chunk(terms, len(terms)/parts) {
			partials = append(partials, sumIn(ir.F32)(chunk))
		}
		return sumIn(ir.F32)(partials[:kept])
	}
}

func positive(args []array.Array) {
	for i, a := range args {
		a.Randomize(uint64(i), 0, 0.5)
	}
}

func constant(args []array.Array) {
	for _, a := range args {
		a.Randomize(0, 0.1, 0.1)
	}
}

func TestSoundSumsPassAndPlantedFaultsFail(t *testing.T) {
	for _, c := range []conv{
		{"convolution", "f32", "f32", 16, 8, 9}, {"convolution", "f32", "f32", 1536, 4, 6},
		{"convolution", "f16", "f16", 16, 8, 9}, {"convolution", "f16", "f16", 1536, 4, 6}, {"convolution", "f16", "f16", 8192, 3, 3},
		{"convolution", "bf16", "bf16", 512, 8, 6}, {"convolution", "f16", "f32", 512, 4, 6},
	} {
		for name, inputs := range map[string]func([]array.Array){"signed": nil, "positive": positive, "constant": constant} {
			t.Run(fmt.Sprintf("%s-%s-%d-%s", c.in, c.out, 3*c.c, name), func(t *testing.T) {
				s := newSubject(t, c.text(), inputs)
				right := c.compute(s, sumIn(ir.F32))
				s.expect(t, "in order", true, right)
				s.expect(t, "backward", true, c.compute(s, func(terms []float64) float64 { slices.Reverse(terms); return sumIn(ir.F32)(terms) }))
				s.expect(t, "split", true, c.compute(s, splitIn(8, 8)))
				if c.in != "f32" {
					s.expect(t, "Hopper's truncation", true, c.compute(s, truncating(16, 26)))
					s.expect(t, "Ampere's truncation", true, c.compute(s, truncating(8, 25)))
				}

				largest := max(slices.Max(right), -slices.Min(right))
				s.expect(t, "one wrong element", false, changed(right, 5, right[5]+largest/50))
				s.expect(t, "one unwritten", false, changed(right, 5, unwritten))
				s.expect(t, "a NaN", false, changed(right, 5, math.NaN()))
				s.expect(t, "an infinity", false, changed(right, 5, math.Inf(1)))
				s.expect(t, "a dropped tap", false, c.compute(s, func(terms []float64) float64 { return sumIn(ir.F32)(terms[c.c:]) }))
				s.expect(t, "a dropped split", false, c.compute(s, splitIn(16, 15)))
				s.expect(t, "sums kept in f16", false, c.compute(s, sumIn(ir.F16)))
				if name == "signed" && c.c <= 1536 {
					s.expect(t, "one dropped term", false, c.compute(s, func(terms []float64) float64 { terms[c.c] = 0; return sumIn(ir.F32)(terms) }))
				}
			})
		}
	}
}

// A weight gradient sums over every pixel of a batch, and rounding alone could excuse the loss of a row of them.
func TestOneTermLostFromAVeryLongSumFails(t *testing.T) {
	for _, elem := range []string{"f16", "f32"} {
		c := conv{"convolution", elem, elem, 1 << 16, 1, 3}
		s := newSubject(t, c.text(), nil)
		for name, sum := range map[string]func([]float64) float64{
			"in order": sumIn(ir.F32), "split": splitIn(64, 64), "truncated": truncating(8, 25),
			"lost": func(terms []float64) float64 { return sumIn(ir.F32)(slices.Delete(terms, c.c, c.c+1)) },
		} {
			kernel := s.computing(func(args [][]float64) []float64 { return c.compute(&subject{args: args}, sum) })
			_, report, err := s.checker.Check(t.Context(), kernel, s.memory)
			if lost := name == "lost"; err != nil || report[0].OK() == lost || report[0].OnSigns != lost {
				t.Errorf("%s, %s: %v, %v", elem, name, err, report.Err())
			}
		}
	}
}

func TestTF32IsNotF32(t *testing.T) {
	c := conv{"convolution", "f32", "f32", 64, 8, 9}
	s := newSubject(t, c.text(), nil)
	for _, arg := range s.args {
		for i, x := range arg {
			arg[i] = ir.F16.Round(x) // as many bits as TF32
		}
	}
	s.expect(t, "rounded operands", false, c.compute(s, sumIn(ir.F32)))
}

func TestFP8MaySumInLessThanF32(t *testing.T) {
	for _, channels := range []int{11, 384} {
		c := conv{"quant_convolution", "f8E4M3FN", "f32", channels, 16, 16}
		s := newSubject(t, c.text(), nil)
		s.expect(t, "14 bits", true, c.compute(s, truncating(32, 14)))
		s.expect(t, "a dropped split", false, c.compute(s, splitIn(3, 2)))
	}
}

func TestIntegersAreExact(t *testing.T) {
	c := conv{"quant_convolution", "si8", "si32", 32, 4, 6}
	s := newSubject(t, c.text(), nil)
	right := c.compute(s, sumIn(ir.F64))
	s.expect(t, "right", true, right)
	s.expect(t, "off by one", false, changed(right, 3, right[3]+1))
}

func TestAResultThatEqualsThePoisonIsNotUnwritten(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: !migraphx.shaped<2x2xsi8, 2x1>) -> !migraphx.shaped<2x2xsi8, 4x1> {
  %y = migraphx.neg %x : <2x2xsi8, 2x1> -> <2x2xsi8, 4x1>
  return %y : !migraphx.shaped<2x2xsi8, 4x1>
}`, func(args []array.Array) { args[0].Randomize(0, 1, 1) })
	s.expect(t, "all -1, with gaps between the rows", true, []float64{-1, -1, -1, -1})
	r := s.judge(t, []float64{-1, -1, unwritten, -1})
	if r.OK() || r.Unwritten != 1 || !strings.Contains(r.Details(1), "[1, 0]: never written") {
		t.Errorf("%v\n%s", r, r.Details(4))
	}
}

func TestThePlainKernelPointsAtWhatTheSampleMisses(t *testing.T) {
	c := conv{"convolution", "f16", "f16", 48, 64, 1000}
	s := newSubject(t, c.text(), nil)
	right := c.compute(s, sumIn(ir.F32))
	sampled := s.checker.reference.results[0].sample.positions
	missed := 31337
	for slices.Contains(sampled, missed) {
		missed++
	}
	if !slices.Contains(sampled, 0) || !slices.Contains(sampled, len(right)-1) || len(sampled) < 1000 {
		t.Errorf("the sample of %d lacks a corner", len(sampled))
	}
	wrong := changed(right, missed, right[missed]+0.1)
	s.expect(t, "unwritten, with no plain kernel", false, changed(right, missed, unwritten))

	s.checker.plain = s.kernel(c.compute(s, splitIn(4, 4)))
	s.expect(t, "right", true, right)
	s.expect(t, "a NaN", false, changed(right, missed, math.NaN()))
	if r := s.judge(t, wrong); len(r.Bad) != 1 || !slices.Equal(r.Bad[0].Index, []int{0, missed / c.w, missed % c.w}) || !r.Screened {
		t.Errorf("one wrong element at %d: %s", missed, r.Details(4))
	}

	s.checker.plain, s.checker.reference.plain = s.kernel(wrong), nil
	s.expect(t, "right, beside a faulty plain kernel", true, right)
}
