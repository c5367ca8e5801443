package lit_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The example is a module of its own, so it can use only what convir exports.
func TestOutOfTreeExample(t *testing.T) {
	goCommand := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Stderr = "examples/toy", os.Stderr
		printed, err := cmd.Output()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, printed)
		}
		return string(printed)
	}
	goCommand("test", ".")
	if got := goCommand("run", ".", "testdata/expand.mlir", "--toy-expand-powers"); strings.Count(got, "arith.mulf") != 3 || strings.Contains(got, "toy.") {
		t.Errorf("the pass printed\n%s", got)
	}
}
