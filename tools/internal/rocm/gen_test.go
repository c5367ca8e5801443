package rocm

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func gen(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := Gen(t.Context(), args, Streams{Out: &out, Err: io.Discard}); err != nil {
		t.Fatalf("gen %v: %v", args, err)
	}
	return out.String()
}

// The plans change as the schedules do, so they are held to their use and not to a golden file.
func TestEmittedPlansApply(t *testing.T) {
	for _, operation := range []string{"conv", "conv_bwd_data", "gemm", "attention"} {
		flags := []string{"--operation", operation, "-p", "-t", "f16", "--arch", "gfx942"}
		with := func(more ...string) string { return gen(t, slices.Concat(flags, more)...) }
		quick, all := with("--emit-tuning-space=quick"), with("--emit-tuning-space=exhaustive")
		plans := strings.Fields(quick)
		if len(plans) != quickPlans || !strings.HasPrefix(all, quick) {
			t.Fatalf("%s: the quick space is not the first %d plans of the whole:\n%s", operation, quickPlans, quick)
		}
		var kernels strings.Builder
		plan := plans[len(plans)-1]
		streams := Streams{strings.NewReader(with("--perf_config", plan)), &kernels, io.Discard}
		if err := Driver(t.Context(), []string{"--kernel-pipeline=applicability"}, streams); err != nil || !strings.Contains(kernels.String(), plan) {
			t.Errorf("%s: no kernel follows the plan %s: %v", operation, plan, err)
		}
	}
}
