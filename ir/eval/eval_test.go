package eval_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

const program = `
func.func @factorial(%n: index) -> index {
  %one = arith.constant 1 : index
  %done = arith.cmpi sle, %n, %one : index
  %y = scf.if %done -> index {
    scf.yield %one : index
  } else {
    %m = arith.subi %n, %one : index
    %rest = func.call @factorial(%m) : (index) -> index
    %product = arith.muli %n, %rest : index
    scf.yield %product : index
  }
  return %y : index
}
func.func @spin(%n: index) {
  %one = arith.constant 1 : index
  scf.for %i = %one to %n step %one {}
  return
}
func.func @unknown(%n: index) {
  "t.op"() : () -> ()
  return
}
func.func @huge(%n: index) {
  %m = memref.alloc() : memref<1099511627776xf32>
  return
}
func.func private @declared(index)
func.func private @nullary() { return }
`

func call(ctx context.Context, t *testing.T, name string, n int64) ([]eval.Value, error) {
	t.Helper()
	module, err := asm.Parse("in.mlir", []byte(program), asm.Options{Dialects: dialects.All(), AllowUnregistered: true})
	if err != nil {
		t.Fatal(err)
	}
	return eval.Call(ctx, new(ir.Symbols).Lookup(module.Op, ir.Symbol(name)), eval.Value{Scalar: ir.IntScalar(n)})
}

func TestEachCallHasItsOwnValues(t *testing.T) {
	if got, err := call(t.Context(), t, "factorial", 10); err != nil || got[0].Scalar.Int() != 3628800 {
		t.Errorf("10! is %v, %v", got, err)
	}
}

func TestRefusalsHaveAPlace(t *testing.T) {
	for name, want := range map[string]string{
		"factorial": "in.mlir:2:1: error: 'func.func' op is called more than 256 levels deep",
		"unknown":   "in.mlir:21:3: error: 't.op' op cannot be interpreted",
		"huge":      "in.mlir:25:8: error: 'memref.alloc' op needs an array of 1099511627776 elements",
		"declared":  "in.mlir:28:1: error: 'func.func' op has no body to run",
		"nullary":   "in.mlir:29:1: error: 'func.func' op takes 0 arguments but was given 1",
	} {
		if _, err := call(t.Context(), t, name, 1000); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnEndlessLoopCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := call(ctx, t, "spin", 1<<62); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestOffsetsFollowStrides(t *testing.T) {
	shape := []int{2, 3}
	transposed := eval.Lazy(ir.Tensor(ir.I32, shape...), func(i int) ir.Scalar { return ir.Scalar(eval.Offset(i, shape, []int{1, 2})) })
	if got := transposed.Values(); !slices.Equal(got, []ir.Scalar{0, 2, 4, 1, 3, 5}) {
		t.Errorf("got %v", got)
	}
	if got := eval.RowMajor([]int{2, 3, 4}); !slices.Equal(got, []int{12, 4, 1}) {
		t.Errorf("got %v", got)
	}
}
