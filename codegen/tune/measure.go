package tune

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// Outcome is the time of one problem, with what is needed to judge it.
type Outcome struct {
	Microseconds float64
	FLOPs, Bytes float64
	// Floor is the microseconds that arithmetic or memory alone would take at the target's rates; 0 if unknown.
	Floor    float64
	Plan     string
	Verified bool

	// Untuned is the microseconds with every default plan; 0 unless a search timed that.
	Untuned float64
	// Tried and Failed count a search's candidates.
	Tried, Failed int
}

// run measures the problem, after a search if the runner has one.
func (t *trial) run(ctx context.Context) (Outcome, error) {
	var contractions []build.Problem
	if t.Verifiable() && t.options.Arch != build.Interpreter {
		var err error
		if contractions, err = build.Problems(ctx, t.Module, t.options); err != nil {
			return Outcome{}, err
		}
	}
	if t.runner.Search != nil {
		return t.search(ctx, contractions)
	}
	return t.measure(ctx, contractions)
}

// measure compiles, verifies and times the problem.
func (t *trial) measure(ctx context.Context, contractions []build.Problem) (Outcome, error) {
	loaded := t.load(ctx, 0, t.options)[0]
	if loaded.err != nil {
		return Outcome{}, loaded.err
	}
	defer loaded.kernel.Close()
	if t.Verifiable() {
		if err := t.verify(ctx, loaded.kernel); err != nil {
			return Outcome{}, fmt.Errorf("plan %s: %w", planOf(loaded.kernel), err)
		}
	}
	time, err := t.timeFully(ctx, loaded.kernel)
	if err != nil {
		return Outcome{}, err
	}
	return t.describe(loaded.kernel, time, contractions), nil
}

func planOf(kernel *build.Kernel) string { return strings.Join(plansOf(*kernel.Function), " + ") }

// describe completes the measurement of a kernel that has been verified, if it can be, and timed.
func (t *trial) describe(kernel *build.Kernel, microseconds float64, contractions []build.Problem) Outcome {
	chip, flops, seconds := t.runner.target, 0.0, 0.0
	for _, c := range contractions {
		flops, seconds = flops+float64(c.FLOPs), seconds+float64(c.FLOPs)/rate(chip, c.Elem)
	}
	o := Outcome{
		Microseconds: microseconds, FLOPs: cmp.Or(t.FLOPs, flops), Bytes: cmp.Or(t.Bytes, float64(t.bytes)),
		Plan: planOf(kernel), Verified: t.Verifiable(),
	}
	if t.runner.Meaningful() {
		o.Floor = max(seconds*o.FLOPs/max(flops, 1), o.Bytes/chip.MemoryBytes) * 1e6
	}
	return o
}

// rate returns the operations a second that the chip can do on products of elem.
func rate(chip target.Target, elem ir.Type) float64 {
	if ir.Bits(elem) > 16 || len(chip.Instructions(elem)) == 0 {
		return chip.VectorFLOPs
	}
	return chip.MatrixFLOPs * 2 / float64(ir.Bytes(elem))
}
