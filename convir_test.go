package convir_test

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/convir/convir"
	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

var everyKindOfDevice = []string{"interp", "cpu", "sim:gfx1100"}

func TestOneModuleAndOneKernelServeManyGoroutines(t *testing.T) {
	module := must(convir.Parse("conv.mlir", []byte(source)))
	before := asm.String(module.Op)
	var group sync.WaitGroup
	for _, name := range everyKindOfDevice {
		device := must(convir.Open(t.Context(), name))
		defer device.Close()
		shared := must(convir.Load(t.Context(), device, module, convir.Options{}))
		for i := range 4 {
			group.Go(func() {
				kernel := shared
				if i%2 == 1 {
					kernel = must(convir.Load(t.Context(), device, module, convir.Options{}))
					defer kernel.Close()
				}
				x, w := must(array.Of(kernel.Function.Args[0], []int{1, 2, 3, 4})), must(array.Of(kernel.Function.Args[1], []int{i, 1}))
				if got := array.Values[int](must(kernel.Run(t.Context(), x, w))[0]); !slices.Equal(got, []int{i + 2, 2*i + 3, 3*i + 4}) {
					t.Errorf("%s, goroutine %d: %v", name, i, got)
				}
			})
		}
	}
	if group.Wait(); asm.String(module.Op) != before {
		t.Error("the module was changed")
	}
}

func TestACancelledContextStopsEachStep(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	module, options := must(convir.Parse("conv.mlir", []byte(source))), convir.Options{Arch: "gfx942"}
	expect := func(step string, err error) {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", step, err)
		}
	}
	_, err := convir.Lower(ctx, module, options)
	expect("Lower", err)
	_, err = convir.Compile(ctx, module, options)
	expect("Compile", err)
	_, err = convir.Open(ctx, "")
	expect("Open", err)
	for _, name := range everyKindOfDevice {
		device := must(convir.Open(t.Context(), name))
		defer device.Close()
		_, err = convir.Load(ctx, device, module, options)
		expect("Load on "+name, err)
		kernel := must(convir.Load(t.Context(), device, module, options))
		_, err = kernel.Run(ctx, must(array.New(kernel.Function.Args[0])), must(array.New(kernel.Function.Args[1])))
		expect("Run on "+name, err)
	}
}

func TestADeadlineStopsALongRun(t *testing.T) {
	// 10^10 products, over a few megabytes.
	module := must(convir.Parse("long.mlir", []byte(strings.NewReplacer(
		"1x1x4xf32, 4x4x1", "1x1x1010000xf32, 1x1x1", "1x1x2xf32, 2x2x1", "1x1x10001xf32, 1x1x1", "1x1x3xf32, 3x3x1", "1x1x1000000xf32, 1x1x1").Replace(source))))
	for _, name := range everyKindOfDevice {
		device := must(convir.Open(t.Context(), name))
		defer device.Close()
		kernel := must(convir.Load(t.Context(), device, module, convir.Options{PerfConfig: "plain"}))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := kernel.Run(ctx, must(array.New(kernel.Function.Args[0])), must(array.New(kernel.Function.Args[1]))); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	expect := func(want string, err error) {
		if t.Helper(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	module, device := must(convir.Parse("conv.mlir", []byte(source))), must(convir.Open(t.Context(), "interp"))
	defer device.Close()
	_, err := convir.Compile(t.Context(), module, convir.Options{Arch: "gfx9000"})
	expect("gfx942", err)
	_, err = convir.Load(t.Context(), device, module, convir.Options{Function: "other"})
	expect(`no function "other"`, err)
	_, err = convir.Compile(t.Context(), ir.Module{}, convir.Options{Arch: "gfx942"})
	expect("no module", err)
	_, err = convir.Load(t.Context(), device, ir.Module{}, convir.Options{})
	expect("no module", err)

	kernel := must(convir.Load(t.Context(), device, module, convir.Options{}))
	x := must(array.New(kernel.Function.Args[0]))
	_, err = kernel.Run(t.Context(), x)
	expect("takes 2 arguments", err)
	_, err = kernel.Run(t.Context(), x, x)
	expect("argument 1 of @main is 1x1x4", err)

	// A module that was built, and not parsed, has been verified by nobody.
	module.Body().First().Body().Arg(1).SetType(migraphx.Standard(ir.F32, 1))
	_, err = convir.Compile(t.Context(), module, convir.Options{Arch: "gfx942"})
	expect("conv.mlir:", err)
	_, err = convir.Load(t.Context(), device, module, convir.Options{})
	expect("conv.mlir:", err)
}

func TestTheManualQuotesTheExamples(t *testing.T) {
	examples := strings.ReplaceAll(string(must(os.ReadFile("example_test.go"))), "\t", "")
	snippets := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("docs/embedding.md"))), -1)
	if len(snippets) == 0 {
		t.Error("the page has no snippet")
	}
	for _, snippet := range snippets {
		if !strings.Contains(examples, snippet[1]) {
			t.Errorf("no example holds\n%s", snippet[1])
		}
	}
}
