package cli

import (
	"context"
	"flag"
	"fmt"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/tools/internal/cmdline"
	"github.com/convir/convir/tools/internal/rocm"
)

func (c *console) streams() rocm.Streams {
	return rocm.Streams{In: c.stdin, Out: c.stdout, Err: c.stderr}
}

func generate(ctx context.Context, c *console, args []string) error {
	return rocm.Gen(ctx, args, c.streams())
}

func drive(ctx context.Context, c *console, args []string) error {
	return rocm.Driver(ctx, args, c.streams())
}

// ignoreRunnerFlags adds mlir-runner's usual flags, so that a pipe may end in convir run as it stands.
func ignoreRunnerFlags(flags *flag.FlagSet) {
	for _, name := range []string{"shared-libs", "entry-point-result", "e"} {
		flags.String(name, "", "")
	}
	for _, name := range []string{"O0", "O1", "O2", "O3"} {
		flags.Bool(name, false, "")
	}
}

func hasHarness(in input) bool {
	return in.Program == nil && in.Module.Op != nil && rocm.WantsHarness(in.Module)
}

// runHarness is the end of a pipe that began with convir gen.
func (r *runner) runHarness(ctx context.Context, inputs []input, device deviceFlags, plans planFlags) error {
	if len(inputs) > 1 || len(*r.inputs)+len(*r.outputs) > 0 || inputs[0].Function != "" {
		return cmdline.Usagef("a module with a harness runs alone, and takes its function and arguments from the flags of convir gen")
	}
	harness, err := rocm.TakeHarness(inputs[0].Module)
	switch {
	case err != nil:
		return err
	case !harness.NeedsDevice():
		r.device, err = devices.Open(build.Interpreter)
	case build.HasKernels(harness.Kernels):
		r.device, err = device.openFor(ctx, r.console, harness.Kernels)
	default:
		r.device, err = device.open(ctx, r.console, inputs)
	}
	if err != nil {
		return err
	}
	defer r.device.Close()
	options := build.For(r.device.Info())
	if _, _, err := plans.apply(r.console, &options); err != nil {
		return err
	}
	if r.verify {
		harness.Verify(r.thresholds)
	}
	return harness.Run(ctx, r.device, options, r.stdout)
}

// openFor opens a device that runs kernels which are built already. If none was
// named and no hardware fits, that is the simulator, and a note says so.
func (d deviceFlags) openFor(ctx context.Context, c *console, kernels ir.Module) (runtime.Device, error) {
	chip, err := target.Lookup(togpu.ArchOf(kernels))
	if err != nil {
		return nil, err
	}
	remedy := map[target.Vendor]string{target.AMD: "sim:" + chip.Name, target.NVIDIA: "cuda", target.Host: "cpu:" + chip.Name}[chip.Vendor]
	fits := func(info runtime.Info) error {
		if info.Arch != chip.Name {
			return fmt.Errorf("the kernels were lowered for %s, but device %s is %s; pass --device %s, or leave out the kernel pipeline",
				chip.Name, info.Name, info.Arch, remedy)
		}
		return nil
	}
	if d.name == "" {
		if device, err := (devices.Options{Threads: d.threads, Accept: fits}).Open(""); err == nil {
			c.notef("using device %s (%s)", device.Info().Name, device.Info().Product)
			return device, nil
		}
		d.name = remedy
		c.notef("no device here is a %s, for which the kernels were lowered; trying --device %s", chip.Name, remedy)
	}
	device, err := d.open(ctx, c, nil)
	if err == nil {
		if err = fits(device.Info()); err != nil {
			device.Close()
		}
	}
	return device, err
}
