package tolinalg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/mhal"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

// boundary retypes what crosses from one function to another. Ops on the
// inside keep their types for now, and are joined to the flat tensors by bridges.
type boundary struct {
	Pass
	was  map[*ir.Value]migraphx.Shaped // for the arguments and call results that are flat now
	read map[reading]*ir.Value
}

type reading struct {
	flat  *ir.Value
	block *ir.Block
}

func (p Pass) flattenBoundaries(ctx context.Context, root *ir.Op) error {
	s := boundary{p, map[*ir.Value]migraphx.Shaped{}, map[reading]*ir.Value{}}
	for _, op := range slices.Collect(root.Walk()) {
		if err := cmp.Or(ctx.Err(), op.Locate(s.visit(op))); err != nil {
			return err
		}
	}
	return nil
}

func (s boundary) visit(op *ir.Op) error {
	crosses := slices.Contains([]*ir.OpDef{fn.ReturnOp, fn.CallOp, mhal.LaunchOp}, op.Def())
	switch {
	case op.Def() == fn.FuncOp:
		return s.function(op)
	case !isMigraphx(op) && !slices.ContainsFunc(slices.Concat(op.Operands(), op.Results()), s.isShaped):
		return refuseShapedArguments(op, 0)
	case op.Block() != op.Block().Region().Entry():
		return errors.New("works on migraphx arrays outside the first block of its region; branches are not supported")
	case crosses:
		return s.cross(op)
	case !isMigraphx(op):
		return errors.New("works on migraphx arrays, and only calls, launches and returns can be retyped to tensors")
	}
	for i, v := range op.Operands() {
		if _, flat := s.was[v]; flat {
			op.SetOperand(i, s.enter(v, op))
		}
	}
	return nil
}

func (s boundary) isShaped(v *ir.Value) bool {
	_, is := v.Type().(migraphx.Shaped)
	_, was := s.was[v]
	return is || was
}

// refuseShapedArguments looks at the blocks of op's regions, but for the first few of each.
func refuseShapedArguments(op *ir.Op, skip int) error {
	for _, region := range op.Regions() {
		for _, block := range region.Blocks()[min(skip, len(region.Blocks())):] {
			for _, arg := range block.Args() {
				if t, ok := arg.Type().(migraphx.Shaped); ok {
					return fmt.Errorf("has a block argument of type %v; only a function's arguments can be retyped to tensors", t)
				}
			}
		}
	}
	return nil
}

func (s boundary) function(op *ir.Op) error {
	f, _ := ir.As[fn.Func](op)
	inputs, badInput := flatTypes("argument", f.Type().Inputs(), migraphx.Shaped.Validate)
	results, badResult := flatTypes("result", f.Type().Results(), func(t migraphx.Shaped) error {
		if err := t.Validate(); err != nil {
			return err
		}
		return t.Writable()
	})
	if err := cmp.Or(badInput, badResult, refuseShapedArguments(op, 1)); err != nil {
		return err
	}
	f.SetType(ir.Function(inputs, results))
	if op.Body() == nil {
		return nil
	}
	return s.flatten("argument", op.Body().Args())
}

func flatTypes(role string, types []ir.Type, check func(migraphx.Shaped) error) ([]ir.Type, error) {
	for i := range types {
		if t, ok := types[i].(migraphx.Shaped); ok {
			if err := check(t); err != nil {
				return nil, fmt.Errorf("%s #%d: %w", role, i, err)
			}
			types[i] = t.Flat()
		}
	}
	return types, nil
}

func (s boundary) flatten(role string, values []*ir.Value) error {
	types, err := flatTypes(role, ir.TypesOf(values), migraphx.Shaped.Validate)
	for i, flat := range types {
		if t, ok := values[i].Type().(migraphx.Shaped); ok {
			s.was[values[i]] = t
			values[i].SetType(flat)
		}
	}
	return err
}

// cross retypes a call, a launch or a return. A value that came in flat goes out untouched.
func (s boundary) cross(op *ir.Op) error {
	b := ir.Before(op)
	for i, v := range op.Operands() {
		if t, ok := v.Type().(migraphx.Shaped); ok {
			flat, err := s.write(b, b.Value(migraphx.AsLogicalShapeOp, t.Logical(), nil, v), t)
			if err != nil {
				return fmt.Errorf("operand #%d: %w", i, err)
			}
			op.SetOperand(i, flat)
		}
	}
	return s.flatten("result", op.Results())
}

// enter returns the array in flat, for user. An argument is read at the start of its function, and a
// call's result just before its first use, which for a launch is after the wait.
func (s boundary) enter(flat *ir.Value, user *ir.Op) *ir.Value {
	place := user
	if flat.Op() == nil {
		place = flat.Block().First()
	}
	key := reading{flat, place.Block()}
	if s.read[key] == nil {
		b := ir.Before(place)
		b.Loc = user.Loc
		s.read[key] = b.Value(migraphx.AsUnderlyingShapeOp, s.was[flat], nil, read(b, flat, s.was[flat]))
	}
	return s.read[key]
}
