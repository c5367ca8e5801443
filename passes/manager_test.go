package passes_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/passes"
)

// edit is a pass that changes its op by a function.
type edit struct {
	name  string
	apply func(*ir.Op)
}

func (e edit) Info() passes.Info { return passes.Info{Name: e.name} }

func (e edit) Run(_ context.Context, op *ir.Op) error {
	if e.apply != nil {
		e.apply(op)
	}
	return nil
}

func parse(t *testing.T, text string) *ir.Op {
	t.Helper()
	module, err := asm.Parse("in.mlir", []byte(text), asm.Options{Dialects: dialects.All()})
	if err != nil {
		t.Fatal(err)
	}
	return module.Op
}

const functions = `module @top {
  func.func @f() { return }
  func.func @g() { call @f() : () -> () return }
  module @inner { func.func @h() { return } }
}`

func onFunctions(steps ...passes.Pass) passes.Nested {
	return passes.Nested{On: "func.func", Passes: steps}
}

func TestANestedPipelineFinishesOneOpBeforeTheNext(t *testing.T) {
	var visits []string
	manager := passes.Manager{Before: func(pass passes.Pass, op *ir.Op) {
		visits = append(visits, pass.Info().Name+":"+op.TextAttr(ir.SymbolName))
	}}
	a, b := edit{name: "a"}, edit{name: "b"}
	err := manager.Run(t.Context(), parse(t, functions), passes.Pipeline{a, onFunctions(a, b), passes.Nested{On: "any", Passes: passes.Pipeline{b}}})
	if got, want := strings.Join(visits, " "), "a:top a:f b:f a:g b:g b:f b:g b:inner"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestThePassThatBreaksTheIRIsNamed(t *testing.T) {
	behead := edit{"behead", func(op *ir.Op) { op.Body().Last().Erase() }}
	rename := edit{"rename", func(op *ir.Op) { op.SetAttr(ir.SymbolName, ir.StringAttr(op.TextAttr(ir.SymbolName)+"2")) }}
	for want, pass := range map[string]passes.Pass{
		"valid until 'behead' ran":            onFunctions(passes.CSE{}, behead, passes.DCE{}),
		"valid until 'func.func(rename)' ran": onFunctions(rename),
	} {
		if err := pass.Run(t.Context(), parse(t, functions)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if err := (passes.Manager{SkipVerify: true}).Run(t.Context(), parse(t, functions), pass); err != nil {
			t.Errorf("without verifying: %v", err)
		}
	}
}

func TestCancellingStopsBeforeTheNextPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	pipeline := passes.Pipeline{edit{"first", func(*ir.Op) { cancel() }}, edit{"second", func(*ir.Op) { t.Error("the second pass ran") }}}
	if err := pipeline.Run(ctx, parse(t, functions)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
