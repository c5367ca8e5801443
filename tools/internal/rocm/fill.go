package rocm

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/internal/cmdline"
)

// sides are a convolution's tensors, in the order in which rocMLIR passes and fills them.
var sides = []string{"filter", "input", "output"}

// filling is the -rand family of flags.
type filling struct {
	seed, kind, side, intInputs        string
	minFloat, maxFloat, minInt, maxInt int
}

func (f *filling) register(flags *flag.FlagSet) {
	flags.StringVar(&f.seed, "rand", "fixed", "how to fill the arguments: fixed, none, a `seed`, or 0 for a seed from the clock")
	flags.StringVar(&f.kind, "rand_type", "int", "the `kind` of random numbers: int or float")
	flags.StringVar(&f.side, "rand_side", "both", "the `tensor` to make random: filter, input, output or both")
	flags.StringVar(&f.intInputs, "rand_type_int_for_inputs", "", "`positions` of arguments that get whole numbers in any case, with commas")
	flags.IntVar(&f.minFloat, "rand_min", 0, "the least random float, a whole `number`")
	flags.IntVar(&f.maxFloat, "rand_max", 1, "the greatest random float, a whole `number`")
	flags.IntVar(&f.minInt, "rand_min_int", -5, "the least random whole `number`")
	flags.IntVar(&f.maxInt, "rand_max_int", 5, "one past the greatest random whole `number`")
}

func (f filling) check() error {
	if _, err := strconv.ParseInt(f.seed, 10, 64); err != nil && f.seed != "fixed" && f.seed != "none" {
		return cmdline.Usagef("-rand is %q, but must be fixed, none or a number", f.seed)
	}
	for position := range strings.SplitSeq(f.intInputs, ",") {
		if _, err := strconv.ParseUint(position, 10, 16); err != nil && f.intInputs != "" {
			return cmdline.Usagef("-rand_type_int_for_inputs is %q, but must be a list such as 0,2", f.intInputs)
		}
	}
	for _, r := range [][2]int{{f.minFloat, f.maxFloat}, {f.minInt, f.maxInt}} {
		if r[0] > r[1] || r[0] < math.MinInt32 || r[1] > math.MaxInt32 {
			return cmdline.Usagef("the random range %d to %d must rise, and fit in 32 bits", r[0], r[1])
		}
	}
	if err := oneOf("rand_type", f.kind, "int", "float"); err != nil {
		return err
	}
	return oneOf("rand_side", f.side, append(slices.Clone(sides), "both")...)
}

// arguments fills each buffer from end to end. rocMLIR passes the result as one more
// buffer, at position written; it uses up random numbers that later arguments then lack.
func (f filling) arguments(fn *runtime.Function, written int) ([]array.Array, error) {
	seed, _ := strconv.ParseInt(f.seed, 10, 64)
	if seed == 0 {
		seed = time.Now().UnixNano()
	}
	random := newCRand(uint32(seed))
	args := make([]array.Array, len(fn.Args))
	position := 0
	for i, t := range fn.Args {
		if i == written && len(fn.Results) > 0 {
			skipped := f.values(random, position, fn.Results[0].Elem)
			for j := range fn.Results[0].Len {
				skipped(j)
			}
			position++
		}
		var err error
		if args[i], err = array.New(t); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i, err)
		}
		value := f.values(random, position, t.Elem)
		for j := range t.Len {
			if x := value(j); ir.IsFloat(t.Elem) {
				ir.Store(t.Elem, args[i].Data, j, ir.FloatScalar(x))
			} else {
				ir.Store(t.Elem, args[i].Data, j, ir.IntScalar(int64(x)))
			}
		}
		position++
	}
	return args, nil
}

// values returns the function that gives the elements of the buffer at a position, when called for each in turn.
func (f filling) values(random *cRand, position int, elem ir.Type) func(i int) float64 {
	repeat := func(pattern ...float64) func(int) float64 {
		return func(i int) float64 { return pattern[i%len(pattern)] }
	}
	whole := f.kind == "int" || !ir.IsFloat(elem) || slices.Contains(strings.Split(f.intInputs, ","), strconv.Itoa(position))
	low, high := f.minFloat, f.maxFloat
	if whole {
		low, high = f.minInt, f.maxInt
	}
	if f.seed == "none" || f.side != "both" && slices.Index(sides, f.side) != position {
		low, high = 1, 1
	}
	switch {
	case f.seed == "fixed" && ir.IsFloat(elem):
		return repeat(0.5, -1, 0.75)
	case f.seed == "fixed":
		return repeat(1, -1, 2)
	case low == high && whole:
		return repeat(float64(low))
	case low == high:
		return repeat(float64(float32(low) * 0.1))
	case whole:
		return func(int) float64 { return float64(random.next()%(high-low) + low) }
	}
	return func(int) float64 {
		return float64(float32(float64(high-low)*float64(random.next())/cRandMax) + float32(low))
	}
}
