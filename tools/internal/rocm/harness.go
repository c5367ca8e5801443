package rocm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/ir"
)

// Harness is the test that convir gen attached to a module.
type Harness struct {
	// Kernels holds the copy of the function that runs on the device, at whatever stage the driver left it.
	Kernels ir.Module

	harnessFlags
	host      ir.Module
	reference fn.Func
}

// WantsHarness reports whether m is for [TakeHarness]: it carries a harness, or has lowered kernels that only one could launch.
func WantsHarness(m ir.Module) bool {
	return m.Attr(harnessAttr) != nil || slices.ContainsFunc(kernelModules(m), build.HasKernels)
}

// TakeHarness reads the harness of m, which it takes apart.
func TakeHarness(m ir.Module) (*Harness, error) {
	h := &Harness{host: m}
	if err := h.readFrom(m); err != nil {
		return nil, err
	}
	f, err := build.Entry(m, h.function)
	if err != nil {
		return nil, err
	}
	if h.reference, h.Kernels = underTest(m, f); h.Kernels.Op == nil {
		h.Kernels = m
	}
	for _, kernels := range kernelModules(m) {
		kernels.Detach()
	}
	if h.referenceOnly {
		h.Kernels = m
	}
	return h, nil
}

// Verify turns verification on. Any thresholds that are set take the place of the harness's own.
func (h *Harness) Verify(t verify.Thresholds) {
	if h.againstCPU = true; t != (verify.Thresholds{}) {
		h.thresholds = t
	}
}

// NeedsDevice is false if only the reference is to run.
func (h *Harness) NeedsDevice() bool { return !h.referenceOnly }

// Run fills the arguments, runs the kernel on the device, and prints what the harness asks for.
// A result that fails verification is an error.
func (h *Harness) Run(ctx context.Context, device runtime.Device, options build.Options, stdout io.Writer) (err error) {
	options.Function = h.reference.SymbolName()
	kernel, err := h.load(ctx, device, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kernel.Close()) }()
	written, ok := ir.AsInt(h.reference.Attr(writtenAttr))
	if !ok {
		written = len(kernel.Function.Args)
	}
	args, err := h.arguments(kernel.Function, written)
	if err != nil {
		return err
	}

	var results, expected []array.Array
	var report verify.Report
	for repeat := 1; repeat <= h.repeats && err == nil; repeat++ {
		if repeat == h.repeats && h.verifies() {
			results, report, err = verify.Once(ctx, kernel, h.host, options, args, h.thresholds)
		} else {
			results, err = kernel.Run(ctx, args...)
		}
	}
	if h.printReference && err == nil {
		expected, err = h.runReference(ctx, args)
	}
	if err != nil {
		return err
	}

	out := bufio.NewWriter(stdout)
	failure := h.printReport(out, report)
	printArrays(out, expected, true)
	printArrays(out, args, h.printInputs)
	printArrays(out, results, h.printResults || h.referenceOnly)
	return errors.Join(out.Flush(), failure)
}

// load compiles the kernel copy, and gives it the reference's view of the buffers: that may
// still know their logical shapes, by which a wrong element is best reported.
func (h *Harness) load(ctx context.Context, device runtime.Device, options build.Options) (*build.Kernel, error) {
	if h.Kernels == h.host {
		return build.Load(ctx, device, h.host, options)
	}
	want, err := build.Signature(h.host, options.Function)
	if err != nil {
		return nil, err
	}
	flat, err := build.Linalg(ctx, h.Kernels)
	if err != nil {
		return nil, err
	}
	kernel, err := build.Load(ctx, device, flat, options)
	if err != nil {
		return nil, err
	}
	got := kernel.Function
	sameBuffer := func(a, b runtime.Tensor) bool { return a.Len == b.Len && ir.Bits(a.Elem) == ir.Bits(b.Elem) }
	if !slices.EqualFunc(got.Args, want.Args, sameBuffer) || !slices.EqualFunc(got.Results, want.Results, sameBuffer) {
		return nil, errors.Join(h.reference.Errorf("takes other buffers than its copy in the kernel module"), kernel.Close())
	}
	got.Args, got.Results = want.Args, want.Results
	return kernel, nil
}

func (h *Harness) runReference(ctx context.Context, args []array.Array) ([]array.Array, error) {
	device, err := devices.Open(build.Interpreter)
	if err != nil {
		return nil, err
	}
	defer device.Close()
	reference, err := build.Load(ctx, device, h.host, build.Options{Arch: build.Interpreter, Function: h.reference.SymbolName()})
	if err != nil {
		return nil, err
	}
	defer reference.Close()
	return reference.Run(ctx, args...)
}

// printReport prints each result's verdict after any details, and returns an error if one failed.
func (h *Harness) printReport(w io.Writer, report verify.Report) (failure error) {
	const worstInSummary = 8
	for i, result := range report {
		switch {
		case h.report == "off", result.OK() && h.report != "always":
		case h.report == "summary":
			fmt.Fprint(w, result.Details(worstInSummary))
		default:
			fmt.Fprint(w, result.Details(len(result.Bad)))
		}
		if fmt.Fprintln(w, result); !result.OK() {
			failure = errors.Join(failure, fmt.Errorf("result %d failed verification", i))
		}
	}
	return failure
}

// printArrays prints whole buffers in memory order, in the form of MLIR's printMemrefF32.
func printArrays(w io.Writer, arrays []array.Array, wanted bool) {
	if !wanted {
		return
	}
	const significantDigits = 6
	specials := strings.NewReplacer("NaN", "nan", "+Inf", "inf", "-Inf", "-inf")
	for _, a := range arrays {
		fmt.Fprintf(w, "Unranked Memref base@ = 0x0 rank = 1 offset = 0 sizes = [%d] strides = [1] data = \n[", a.Len)
		for i := range a.Len {
			if i > 0 {
				fmt.Fprint(w, ",  ")
			}
			if value := ir.Load(a.Elem, a.Data, i); ir.IsFloat(a.Elem) {
				fmt.Fprint(w, specials.Replace(strconv.FormatFloat(value.Float(), 'g', significantDigits, 64)))
			} else {
				fmt.Fprint(w, value.Int())
			}
		}
		fmt.Fprintln(w, "]")
	}
}
