// Package eval runs IR. It knows no op: each op's view says what it computes by implementing Evaluator.
package eval

import (
	"context"
	"fmt"

	"github.com/convir/convir/ir"
)

// Limits on what one run may ask for.
const (
	MaxElements  = 1 << 28 // in one array that is held in memory
	MaxCallDepth = 256
)

// Evaluator is a view that can be run. Eval reads operands from the frame and sets the results there.
type Evaluator interface {
	ir.View
	Eval(*Frame) error
}

// Frame holds the values of one call.
type Frame struct {
	ctx     context.Context
	symbols *ir.Symbols
	depth   int
	values  map[*ir.Value]Value
	steps   int
}

// Call runs the body of a function-like op and returns the operands of its terminator.
func Call(ctx context.Context, fn *ir.Op, args ...Value) ([]Value, error) {
	return (&Frame{ctx: ctx, symbols: &ir.Symbols{}}).Call(fn, args...)
}

// Call runs fn in a frame of its own.
func (f *Frame) Call(fn *ir.Op, args ...Value) ([]Value, error) {
	switch body := fn.Body(); {
	case body == nil:
		return nil, fn.Errorf("has no body to run")
	case body.NumArgs() != len(args):
		return nil, fn.Errorf("takes %d arguments but was given %d", body.NumArgs(), len(args))
	case f.depth == MaxCallDepth:
		return nil, fn.Errorf("is called more than %d levels deep", MaxCallDepth)
	}
	callee := &Frame{ctx: f.ctx, symbols: f.symbols, depth: f.depth + 1, values: map[*ir.Value]Value{}}
	return callee.Run(fn.Body(), args...)
}

// Run runs a block within this frame and returns the operands of its terminator.
func (f *Frame) Run(block *ir.Block, args ...Value) ([]Value, error) {
	const stepsBetweenPolls = 1 << 12
	if f.steps++; f.steps%stepsBetweenPolls == 1 && f.ctx.Err() != nil {
		return nil, f.ctx.Err()
	}
	for i, arg := range args {
		f.values[block.Arg(i)] = arg
	}
	for op := block.First(); op != nil; op = op.Next() {
		if op.Has(ir.Terminator) {
			return f.Operands(op), nil
		}
		evaluator, ok := ir.As[Evaluator](op)
		if !ok {
			return nil, op.Errorf("cannot be interpreted")
		}
		if err := evaluator.Eval(f); err != nil {
			if f.ctx.Err() != nil {
				return nil, f.ctx.Err()
			}
			return nil, op.Locate(err)
		}
	}
	return nil, nil
}

// Get returns what v holds.
func (f *Frame) Get(v *ir.Value) Value { return f.values[v] }

// Set records what v holds.
func (f *Frame) Set(v *ir.Value, value Value) { f.values[v] = value }

// Operands returns what op's operands hold.
func (f *Frame) Operands(op *ir.Op) []Value {
	values := make([]Value, op.NumOperands())
	for i := range values {
		values[i] = f.values[op.Operand(i)]
	}
	return values
}

// Lookup resolves a symbol that op names, or returns nil.
func (f *Frame) Lookup(op *ir.Op, ref ir.SymbolAttr) *ir.Op { return f.symbols.Lookup(op, ref) }

// Allocate returns zeroed storage for n elements, unless that is more than the interpreter may hold.
func Allocate(n int) ([]ir.Scalar, error) {
	if n < 0 || n > MaxElements {
		return nil, fmt.Errorf("needs an array of %d elements, but the interpreter holds at most %d", n, MaxElements)
	}
	return make([]ir.Scalar, n), nil
}
