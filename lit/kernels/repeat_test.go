package kernels

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/ir"
)

// The drawn arguments have exact sums, in which no order would show. These do not.
func inexactArgs(p problem) [][]byte {
	random := rand.New(rand.NewPCG(p.seed, 0))
	args := make([][]byte, len(p.Args))
	for i, t := range p.Inputs {
		args[i] = make([]byte, len(p.Args[i]))
		for at := range t.FlatLen() {
			ir.Store(t.Elem(), args[i], at, ir.FloatScalar(random.NormFloat64()))
		}
	}
	return args
}

// What the workspace held before, and the order in which the parts finish, must not reach the result.
func TestSplitReductionsRepeatBitForBit(t *testing.T) {
	const perFamily = 3
	tried := map[string]int{}
	for deviceName := range strings.SplitSeq(*deviceNames, ",") {
		d := open(t, deviceName)
		for name, pairs := range pairsByFamily(t, d.Info()) {
			for _, p := range pairs {
				if !strings.HasSuffix(name, "+split") || tried[deviceName+name] == perFamily || !ir.IsFloat(p.Inputs[0].Elem()) {
					continue
				}
				tried[deviceName+name]++
				if err := p.repeats(t, d); err != nil {
					p.fail(t, d, err)
				}
			}
		}
	}
	if len(tried) == 0 {
		t.Error("no problem has a plan that splits its reduction")
	}
}

func (p pair) repeats(t *testing.T, d *device) error {
	args := inexactArgs(p.problem)
	first, err := d.run(t.Context(), p.problem, p.plan, args, nanBytes)
	if err != nil {
		return err
	}
	again, err := d.run(t.Context(), p.problem, p.plan, args, hugeBytes)
	if err == nil && !cmp.Equal(first, again) {
		return errors.New("a second call gives other bits")
	}
	return err
}
