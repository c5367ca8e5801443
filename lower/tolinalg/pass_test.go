package tolinalg_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/tolinalg"
)

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (tolinalg.Pass{}).Run(ctx, draw(t, 0, migraphxtest.Options{}).Module.Op); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Whatever verifies either lowers to valid IR with no migraphx left in it, or gets a diagnostic.
func checkLowers(t *testing.T, module ir.Module, hints bool) {
	before := asm.String(module.Op)
	if err := (tolinalg.Pass{RockHints: hints}).Run(t.Context(), module.Op); err != nil {
		if _, ok := errors.AsType[*ir.Diagnostic](err); !ok {
			t.Fatalf("%v has no place, in\n%s", err, before)
		}
		return
	}
	if err := ir.Verify(module.Op); err != nil {
		t.Fatalf("%v\nfrom\n%s", err, before)
	}
	for op := range module.Walk() {
		if slices.Contains(migraphx.Dialect.Ops, op.Def()) {
			t.Fatalf("%s is left of\n%s", op.Name(), before)
		}
	}
}

func FuzzText(f *testing.F) {
	files, _ := filepath.Glob("../../lit/testdata/migraphx/*.mlir")
	if len(files) == 0 {
		f.Fatal("found no samples")
	}
	for i, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text), i%2 == 0)
		for part := range strings.SplitSeq(strings.ReplaceAll(string(text), "// -----", ""), "\n\n") {
			f.Add(part, i%2 == 1)
		}
	}
	f.Fuzz(func(t *testing.T, text string, hints bool) {
		if module, err := parse(text); err == nil {
			checkLowers(t, module, hints)
		}
	})
}

// Few changes to text keep a convolution valid, so this target builds one from numbers, and lets its result follow.
func FuzzWindow(f *testing.F) {
	f.Add(uint8(0), 7, 3, 2, 3, 1, 2, 2, 1)
	f.Add(uint8(1), 1<<40, 2, 3, 1<<31-1, 1<<31-1, 0, 1, 0)
	f.Add(uint8(4), 1, 1<<16, 1<<31-1, 1<<31-2, 5, 1<<30, 3, 1<<62)
	f.Add(uint8(2), 9, 4, 2, 1, 0, 0, 4, 2)
	f.Fuzz(func(t *testing.T, kind uint8, size, taps, stride, dilation, low, high, group, step int) {
		module := ir.NewModule(ir.Location{})
		main := fn.NewFunc(ir.AtEnd(module.Body(), module.Loc), "main", ir.Function(nil, nil))
		b := ir.AtEnd(main.Body(), main.Loc)
		w := migraphx.Window{Stride: []int{stride}, Dilation: []int{dilation}, PadLow: []int{low}, PadHigh: []int{high}, Group: group}
		x := main.Body().AddArg(migraphx.Strided(ir.F16, []int{1, group, size}, []int{0, size, step}))
		filter := main.Body().AddArg(migraphx.Standard(ir.F16, group, 1, taps))
		var y *ir.Value
		if kind%3 == 1 {
			y = migraphx.NewBackwardsData(b, x, filter, w)
		} else if y = migraphx.NewConvolution(b, x, filter, w); kind%3 == 2 {
			y = migraphx.NewBackwardsWeight(b, x, y, w, taps)
		}
		fn.NewReturn(b, y)
		main.SetType(ir.Function(ir.TypesOf(main.Body().Args()), []ir.Type{y.Type()}))
		if ir.Verify(module.Op) == nil {
			checkLowers(t, module, kind%2 == 0)
		}
	})
}
