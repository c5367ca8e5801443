package bench

import (
	"cmp"
	"context"
	"fmt"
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

// Measure compiles, verifies and times the problem.
func (t *Trial) Measure(ctx context.Context) (Measurement, error) {
	loaded := t.Load(ctx, 0, t.Options)[0]
	if loaded.Err != nil {
		return Measurement{}, loaded.Err
	}
	defer loaded.Kernel.Close()
	if t.Verifiable() {
		if err := t.Verify(ctx, loaded.Kernel); err != nil {
			return Measurement{}, fmt.Errorf("plan %s: %w", planOf(loaded.Kernel), err)
		}
	}
	time, err := t.Time(ctx, loaded.Kernel)
	if err != nil {
		return Measurement{}, err
	}
	return t.Describe(ctx, loaded.Kernel, time)
}

func planOf(kernel *build.Kernel) string { return strings.Join(plansOf(*kernel.Function), " + ") }

// Describe completes the measurement of a kernel that has been verified, if it can be, and timed.
func (t *Trial) Describe(ctx context.Context, kernel *build.Kernel, microseconds float64) (Measurement, error) {
	m := Measurement{Timing: Timing{Name: t.Name, Microseconds: microseconds}, Bytes: cmp.Or(t.Bytes, float64(t.bytes)), Verified: t.Verifiable()}
	m.Plan, m.FLOPs = planOf(kernel), t.FLOPs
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
