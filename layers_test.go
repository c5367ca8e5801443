package convir_test

import (
	"cmp"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsPointOnlyToEarlierLayers(t *testing.T) {
	const module, facade = "github.com/convir/convir", "."
	layers := []string{"ir", "dialects", "passes", "lower", "codegen", facade, "tools", "lit", "docs"}
	rank := func(pkg string) int {
		folder, _, _ := strings.Cut(strings.TrimPrefix(pkg[len(module):], "/"), "/")
		return slices.Index(layers, cmp.Or(folder, facade))
	}
	// Tests may reach further, to parse their input or to run what they built.
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil || strings.Count(string(listing), "\n") < len(layers) {
		t.Fatalf("go list: %v\n%s", err, listing)
	}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		if rank(names[0]) < 0 {
			t.Errorf("%s is in no layer", names[0])
		}
		for _, imported := range names[1:] {
			if strings.HasPrefix(imported, module) && rank(imported) > rank(names[0]) {
				t.Errorf("%s imports %s, which is in a later layer", names[0], imported)
			}
		}
	}
}
