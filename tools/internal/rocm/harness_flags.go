package rocm

import (
	"cmp"
	"flag"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/internal/cmdline"
)

const (
	// harnessAttr, on a module, holds gen's harness flags by name, so that they travel down a pipe to convir run.
	harnessAttr = "convir.harness"
	// writtenAttr, on a function, is where rocMLIR would pass its result among the arguments, if not last.
	writtenAttr = "convir.result_position"
	// functionFlag names the function under test.
	functionFlag = "func-under-test"
)

// harnessFlags say how to fill, run, check and print a function.
type harnessFlags struct {
	wanted                                    bool
	function, verifier, report                string
	againstCPU, againstGPU, referenceOnly     bool
	printResults, printInputs, printReference bool
	repeats                                   int
	thresholds                                verify.Thresholds
	filling

	recorded ir.Attrs // the flags that were set, as text
}

func (h *harnessFlags) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("harness", flag.ContinueOnError)
	flags.BoolVar(&h.wanted, "host-harness", false, "add a harness that fills the arguments and calls the function")
	flags.StringVar(&h.function, functionFlag, "", "the `function` to test")
	flags.StringVar(&h.verifier, "verifier", "none", "check the results; `kind` is mlir, cpu, gpu or clone, and each is the float64 interpreter")
	flags.BoolVar(&h.againstCPU, "pv", false, "--verifier mlir")
	flags.BoolVar(&h.againstGPU, "pv_with_gpu", false, "--verifier gpu")
	flags.BoolVar(&h.referenceOnly, "cpu-kernels", false, "run only the reference, and print its results")
	flags.BoolVar(&h.printResults, "print-results", false, "print the results")
	flags.BoolVar(&h.printInputs, "print-inputs", false, "print the arguments")
	flags.BoolVar(&h.printReference, "print-validation-results", false, "print the reference's results")
	flags.StringVar(&h.report, "print-verify-results", "summary", "how much `detail` to print: off, summary, failure or always")
	flags.IntVar(&h.repeats, "kernel-repeats", 1, "how many `times` to run the kernel")
	cmdline.DefineThresholds(flags, &h.thresholds.RMS, &h.thresholds.Abs, &h.thresholds.Rel)
	h.filling.register(flags)
	return flags
}

// register adds the harness flags to gen's own, in such a way that those which are set get recorded.
func (h *harnessFlags) register(flags *flag.FlagSet) {
	h.recorded = ir.Attrs{}
	h.flagSet().VisitAll(func(f *flag.Flag) { flags.Var(recorder{f.Value, f.Name, h.recorded}, f.Name, f.Usage) })
	for name, short := range map[string]string{
		"host-harness": "ph", functionFlag: "fut", "pv": "pv_with_mlir", "cpu-kernels": "prc", "print-results": "pr",
		"print-inputs": "pi", "print-validation-results": "pvr", "print-verify-results": "p_verify",
	} {
		alias(flags, name, short)
	}
}

// recorder is a flag that notes the text which it is set to.
type recorder struct {
	flag.Value
	name string
	into ir.Attrs
}

func (r recorder) Set(text string) error {
	r.into[r.name] = ir.StringAttr(text)
	return r.Value.Set(text)
}

func (r recorder) IsBoolFlag() bool {
	value, ok := r.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func (h *harnessFlags) verifies() bool { return h.verifier != "none" || h.againstCPU || h.againstGPU }

// settle checks the flags, and turns the harness on if any of them needs it.
func (h *harnessFlags) settle() error {
	h.wanted = h.wanted || h.verifies() || h.referenceOnly || h.printResults || h.printInputs || h.printReference
	if h.repeats < 1 {
		return cmdline.Usagef("--kernel-repeats is %d, but must be at least 1", h.repeats)
	}
	return cmp.Or(
		oneOf("verifier", h.verifier, "none", "mlir", "cpu", "cpp", "gpu", "clone"),
		oneOf("print-verify-results", h.report, "off", "summary", "failure", "always"),
		h.check())
}

func (h *harnessFlags) needsReference() bool {
	return h.verifies() || h.referenceOnly || h.printReference
}

// addTo puts the recorded flags on the module, and sets aside a copy of the function for the device.
func (h *harnessFlags) addTo(m ir.Module, arch string) error {
	f, err := build.Entry(m, h.function)
	if err != nil {
		return err
	}
	if _, kernels := underTest(m, f); kernels.Op == nil && (h.needsReference() || !build.HasKernels(m)) {
		if err := addKernelModule(m, f, arch); err != nil {
			return err
		}
	}
	h.recorded[functionFlag] = ir.StringAttr(f.SymbolName())
	m.SetAttr(harnessAttr, ir.Dict(h.recorded))
	return nil
}

// readFrom sets the flags that addTo recorded.
func (h *harnessFlags) readFrom(m ir.Module) error {
	recorded, ok := m.Attr(harnessAttr).(ir.DictAttr)
	if !ok {
		return m.Errorf("has no harness to launch its kernels; add one with convir gen -ph or -pv")
	}
	flags := h.flagSet()
	for _, entry := range recorded.Entries() {
		if value, ok := entry.Value.(ir.StringAttr); !ok || flags.Set(entry.Name, string(value)) != nil {
			return m.Errorf("has %v in %s, which is not a harness flag of convir gen with its value as a string", entry, harnessAttr)
		}
	}
	if err := h.settle(); err != nil {
		return m.Errorf("has a bad %s: %v", harnessAttr, err)
	}
	return nil
}
