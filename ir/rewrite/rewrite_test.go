package rewrite_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/rewrite"
)

type (
	negate struct{ *ir.Op }
	source struct{ *ir.Op }
)

var (
	negateOp = ir.Define[negate](ir.OpDef{Name: "old.negate", Operands: 1, Results: 1})
	sourceOp = ir.Define[source](ir.OpDef{Name: "old.source", Results: 1, Regions: ir.Variadic, Traits: ir.NoTerminator})
	newOp    = ir.DefineUnregistered("new.op")
)

func parse(t *testing.T, text string) *ir.Op {
	t.Helper()
	old := &ir.Dialect{Name: "old", Ops: []*ir.OpDef{negateOp, sourceOp}}
	module, err := asm.Parse("in.mlir", []byte(text), asm.Options{Dialects: []*ir.Dialect{old}, AllowUnregistered: true})
	if err != nil {
		t.Fatal(err)
	}
	return module.Op
}

func checkText(t *testing.T, module *ir.Op, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if got := asm.String(module); got != asm.String(parse(t, want)) {
		t.Errorf("got\n%s", got)
	}
}

func checkError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q in it", err, part)
		}
	}
}

const twice = `%0 = "old.source"() ({ %dropped = "old.source"() : () -> i1 }) : () -> f16
%1 = "old.negate"(%0) : (f16) -> f16
%2 = "old.negate"(%1) : (f16) -> f16
`

const used = twice + `"t.use"(%2) : (f16) -> ()`

func TestGreedyReachesAFixedPoint(t *testing.T) {
	cancel := rewrite.On(func(r *rewrite.Rewriter, op negate) error {
		if inner, ok := ir.As[negate](op.Operand(0).Op()); ok {
			return r.Replace(inner.Operand(0))
		}
		return r.Skip("negates something else")
	})
	dropUnused := rewrite.On(func(r *rewrite.Rewriter, op ir.View) error {
		if op.Generic().NumResults() == 0 || op.Generic().IsUsed() {
			return r.Skip("is needed")
		}
		return r.Replace(nil)
	})
	module := parse(t, used)
	checkText(t, module, rewrite.Greedy(t.Context(), module, cancel, dropUnused),
		`%0 = "old.source"() ({ ^bb0: }) : () -> f16 "t.use"(%0) : (f16) -> ()`)
}

func TestGreedyReportsBadPatterns(t *testing.T) {
	for want, pattern := range map[string]func(*rewrite.Rewriter, negate) error{
		"patterns undo each other": func(r *rewrite.Rewriter, op negate) error {
			return r.Replace(r.Value(negateOp, ir.F16, nil, op.Operand(0)))
		},
		"has 1 results but was replaced by 0 values": func(r *rewrite.Rewriter, _ negate) error { return r.Replace() },
		"in.mlir:2:6: error: 'old.negate' op broke":  func(*rewrite.Rewriter, negate) error { return errors.New("broke") },
	} {
		checkError(t, rewrite.Greedy(t.Context(), parse(t, used), rewrite.On(pattern)), want)
	}
}

func isOld(op *ir.Op) bool { return strings.HasPrefix(op.Name(), "old.") }

var widen = rewrite.Conversion{Illegal: isOld, Patterns: []rewrite.Pattern{
	rewrite.On(func(r *rewrite.Rewriter, op source) error {
		if op.Result(0).Type() != ir.F16 {
			return r.Skip("%v is no f16", op.Result(0).Type())
		}
		return r.Replace(r.Value(newOp, ir.F32, nil))
	}),
	rewrite.On(func(r *rewrite.Rewriter, op negate) error {
		was := ir.Attrs{"was": ir.TypeAttr{Type: op.Operand(0).Type()}}
		return r.Replace(r.Value(newOp, ir.F32, was, r.Lowered(op.Operand(0))))
	}),
}}

func TestConversionShowsOldTypesAndNewValues(t *testing.T) {
	module := parse(t, twice)
	checkText(t, module, widen.Apply(t.Context(), module), `%0 = "new.op"() : () -> f32
		%1 = "new.op"(%0) {was = f16} : (f32) -> f32
		%2 = "new.op"(%1) {was = f16} : (f32) -> f32`)
}

func TestConversionSaysWhyItFailed(t *testing.T) {
	checkError(t, widen.Apply(t.Context(), parse(t, used)), "in.mlir:4:1", "of type f16 that becomes f32")
	checkError(t, widen.Apply(t.Context(), parse(t, `"old.source"() : () -> i8`)), "failed to legalize operation 'old.source'", "note: i8 is no f16")
}

func TestBothDriversCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{widen.Apply(ctx, parse(t, twice)), rewrite.Greedy(ctx, parse(t, twice))} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
