package cli

import (
	"context"
	"fmt"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/lower/target"
)

func listDevices(ctx context.Context, c *console, args []string) error {
	if err := c.flags("\n\nLists the devices that work here, what the others lack, and the LLVM in use.").parseAlone(c.stdout, args); err != nil {
		return err
	}
	findings, err := devices.Options{Accept: func(info runtime.Info) error { return build.Ready(ctx, info) }}.Survey()
	if err != nil {
		return err
	}
	for _, f := range findings {
		switch {
		case f.Err != nil && f.Err.Remedy != "":
			c.printf("%-11s unavailable: %s\n%-11s remedy: %s\n", f.Info.Name, f.Err.Reason, "", f.Err.Remedy)
		case f.Err != nil:
			c.printf("%-11s unavailable: %s\n", f.Info.Name, f.Err.Reason)
		case f.Default:
			c.printf("%-11s %s (the default)\n", f.Info.Name, describe(f.Info))
		default:
			c.printf("%-11s %s\n", f.Info.Name, describe(f.Info))
		}
	}
	c.printf("%-11s %s\n", "LLVM", describeLLVM(ctx))
	return nil
}

func describe(info runtime.Info) string {
	text := info.Product + ", " + info.Arch
	if info.Units > 0 {
		text += fmt.Sprintf(", %d units", info.Units)
	}
	if info.Memory > 0 {
		text += fmt.Sprintf(", %.1f GiB", float64(info.Memory)/(1<<30))
	}
	return text
}

func describeLLVM(ctx context.Context) string {
	description, err := codegen.FindLLVM(ctx, target.Target{}, codegen.Options{})
	if err != nil {
		return "unavailable: " + err.Error()
	}
	return description
}
