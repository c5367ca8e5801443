package passes

import (
	"context"
	"errors"
	"time"

	"github.com/convir/convir/ir"
)

// Manager runs passes and verifies what each leaves. The zero Manager is ready.
type Manager struct {
	SkipVerify bool
	// Before and After, if set, see each op that a pass is run on. After sees it before it is verified.
	Before, After func(pass Pass, op *ir.Op)
	// Timed, if set, is told how long each pass took on all its ops, with the verifier.
	Timed func(pass Pass, took time.Duration)
}

// Run runs pass, which may be a Pipeline, on a verified op. After an error, op is of no further use.
func (m Manager) Run(ctx context.Context, op *ir.Op, pass Pass) error {
	return m.run(ctx, op, []*ir.Op{op}, pass)
}

// run takes all ops through one pass before the next, so that root is verified once a pass, not once an op.
func (m Manager) run(ctx context.Context, root *ir.Op, ops []*ir.Op, pass Pass) error {
	switch pass := pass.(type) {
	case Pipeline:
		for _, step := range pass {
			if err := m.run(ctx, root, ops, step); err != nil {
				return err
			}
		}
		return nil
	case Nested:
		inner, err := pass.opsInside(ops)
		if err != nil {
			return err
		}
		return m.run(ctx, root, inner, pass.Passes)
	}
	return m.runOne(ctx, root, ops, pass)
}

func (m Manager) runOne(ctx context.Context, root *ir.Op, ops []*ir.Op, pass Pass) error {
	if m.Timed != nil {
		defer func(start time.Time) { m.Timed(pass, time.Since(start)) }(time.Now())
	}
	for _, op := range ops {
		if err := ctx.Err(); err != nil {
			return err
		}
		if m.Before != nil {
			m.Before(pass, op)
		}
		if err := pass.Run(ctx, op); err != nil {
			return err
		}
		if m.After != nil {
			m.After(pass, op)
		}
	}
	if m.SkipVerify || len(ops) == 0 {
		return nil
	}
	err := ir.Verify(root)
	if fault, ok := errors.AsType[*ir.Diagnostic](err); ok {
		fault.Notef(ir.Location{}, "the IR was valid until pass '%s' ran", pass.Info().Name)
	}
	return err
}

func (n Nested) opsInside(parents []*ir.Op) (ops []*ir.Op, err error) {
	for _, parent := range parents {
		for _, block := range blocksOf(parent) {
			for op := range block.Ops() {
				switch isolated := op.Has(ir.Isolated); {
				case isolated && (n.On == AnyOp || n.On == op.Name()):
					ops = append(ops, op)
				case n.On == op.Name():
					return nil, op.Errorf("cannot have passes nested on it, because it is not isolated from above")
				}
			}
		}
	}
	return ops, nil
}

// blocksOf returns the blocks of all of op's regions.
func blocksOf(op *ir.Op) (blocks []*ir.Block) {
	for _, region := range op.Regions() {
		blocks = append(blocks, region.Blocks()...)
	}
	return blocks
}
