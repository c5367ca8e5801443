package kernels

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
)

var ptxas = flag.String("ptxas", "", "NVIDIA's assembler, to check the PTX with")

// Without an NVIDIA GPU, what can be checked is that every plan which claims to apply compiles.
func TestNVIDIAPlansCompile(t *testing.T) {
	for _, arch := range []string{"sm_80", "sm_90"} {
		pairs := pairsByFamily(t, runtime.Info{Arch: arch})
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			chosen, group := pairs[name][:min(len(pairs[name]), (*pairCount+1)/2)], workers()
			for _, p := range chosen {
				group.Go(func() error {
					if err := p.compile(t.Context()); err != nil {
						t.Errorf("%s: -large=%t -problems 1 -seed %d -plan %s\n%v, from\n%s", arch, *large, p.seed, p.plan, err, p.Text)
					}
					return nil
				})
			}
			_ = group.Wait() // the workers report for themselves
			t.Logf("%s, %s: tried %d of %d pairs", arch, name, len(chosen), len(pairs[name]))
		}
	}
}

var ptxTarget = regexp.MustCompile(`(?m)^\.target (\w+)`)

func (p pair) compile(ctx context.Context) error {
	p.options.PerfConfig = p.plan
	program, err := build.Program(ctx, p.Module, p.options)
	if err != nil || *ptxas == "" {
		return err
	}
	assemble := exec.CommandContext(ctx, *ptxas, "-arch", string(ptxTarget.FindSubmatch(program.Code)[1]), "-o", os.DevNull, "-")
	assemble.Stdin = bytes.NewReader(program.Code)
	if complaint, err := assemble.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", complaint, err)
	}
	return nil
}
