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
	// Before and After, if set, see each op that a pass is run on. After sees it even if the pass left it invalid.
	Before, After func(pass Pass, op *ir.Op)
	// Timed, if set, is told how long each run of a pass took, with the verifier.
	Timed func(pass Pass, took time.Duration)
}

// Run runs pass, which may be a Pipeline, on a verified op. After an error, op is of no further use.
func (m Manager) Run(ctx context.Context, op *ir.Op, pass Pass) error {
	switch pass := pass.(type) {
	case Pipeline:
		for _, step := range pass {
			if err := m.Run(ctx, op, step); err != nil {
				return err
			}
		}
		return nil
	case Nested:
		return m.runNested(ctx, op, pass)
	}
	return m.runOne(ctx, op, pass)
}

func (m Manager) runNested(ctx context.Context, parent *ir.Op, nested Nested) error {
	ops, err := nested.opsInside(parent)
	for i := 0; i < len(ops) && err == nil; i++ {
		err = m.Run(ctx, ops[i], nested.Passes)
	}
	if err != nil || len(ops) == 0 {
		return err
	}
	return m.verify(parent, nested) // for the references between its ops
}

func (m Manager) runOne(ctx context.Context, op *ir.Op, pass Pass) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.Before != nil {
		m.Before(pass, op)
	}
	start := time.Now()
	if err := pass.Run(ctx, op); err != nil {
		return err
	}
	err := m.verify(op, pass)
	if m.Timed != nil {
		m.Timed(pass, time.Since(start))
	}
	if m.After != nil {
		m.After(pass, op)
	}
	return err
}

func (m Manager) verify(op *ir.Op, after Pass) error {
	if m.SkipVerify {
		return nil
	}
	err := ir.Verify(op)
	if fault, ok := errors.AsType[*ir.Diagnostic](err); ok {
		return fault.Notef(ir.Location{}, "the IR was valid until '%s' ran", spell(after))
	}
	return err
}

func (n Nested) opsInside(parent *ir.Op) (ops []*ir.Op, err error) {
	for _, block := range blocksOf(parent) {
		for op := range block.Ops() {
			switch isolated := op.Has(ir.Isolated); {
			case isolated && (n.On == anyOp || n.On == op.Name()):
				ops = append(ops, op)
			case n.On == op.Name():
				return nil, op.Errorf("cannot have passes nested on it, because it is not isolated from above")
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
