package bench

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// Measurement is the time of one kernel, with what is needed to judge it.
type Measurement struct {
	Timing
	FLOPs, Bytes float64
	// Floor is the microseconds that arithmetic or memory alone would take at the target's rates; 0 if unknown.
	Floor    float64
	Plan     string
	Verified bool
}

// TFLOPS returns the rate of arithmetic, in 10^12 a second.
func (m Measurement) TFLOPS() float64 { return m.FLOPs / m.Microseconds / 1e6 }

// GBPS returns the least traffic over the time, in 10^9 bytes a second.
func (m Measurement) GBPS() float64 { return m.Bytes / m.Microseconds / 1e3 }

// Measure verifies and times the trial's own kernel.
func (t *Trial) Measure(ctx context.Context) (Measurement, error) {
	if t.Verifiable() {
		if err := t.Verify(ctx, t.Kernel); err != nil {
			return Measurement{}, err
		}
	}
	time, err := t.Time(ctx, t.Kernel)
	if err != nil {
		return Measurement{}, err
	}
	return t.Describe(ctx, t.Kernel, time)
}

// Describe completes the measurement of a kernel that has been verified, if it can be, and timed.
func (t *Trial) Describe(ctx context.Context, kernel *build.Kernel, microseconds float64) (Measurement, error) {
	m := Measurement{Timing: Timing{t.Name, microseconds}, Bytes: cmp.Or(t.Bytes, float64(t.bytes)), Verified: t.Verifiable()}
	var plans []string
	for _, launch := range kernel.Function.Launches {
		if launch.Plan != "" && !slices.Contains(plans, launch.Plan) {
			plans = append(plans, launch.Plan)
		}
	}
	m.Plan, m.FLOPs = strings.Join(plans, " + "), t.FLOPs
	chip := t.runner.target
	if chip.Name == "" {
		return m, nil
	}
	seconds := 0.0
	if t.Verifiable() {
		contractions, err := build.Problems(ctx, t.Module, t.Options)
		if err != nil {
			return m, err
		}
		flops := 0.0
		for _, c := range contractions {
			flops, seconds = flops+float64(c.FLOPs), seconds+float64(c.FLOPs)/rate(chip, c.Elem)
		}
		if m.FLOPs = cmp.Or(m.FLOPs, flops); flops > 0 {
			seconds *= m.FLOPs / flops
		}
	}
	m.Floor = max(seconds, m.Bytes/chip.MemoryBytes) * 1e6
	return m, nil
}

// rate returns the operations a second that the chip can do on products of elem.
func rate(chip target.Target, elem ir.Type) float64 {
	if ir.Bits(elem) > 16 || len(chip.Instructions(elem)) == 0 {
		return chip.VectorFLOPs
	}
	return chip.MatrixFLOPs * 2 / float64(ir.Bytes(elem))
}
