package target

import (
	"strings"
	"testing"
)

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"gfx1100":                "gfx1100",
		"gfx942:sramecc+:xnack-": "gfx942",
		"amdgcn-amd-amdhsa:gfx90a:sramecc+:xnack-": "gfx90a",
		"amdgcn-amd-amdhsa--gfx908:xnack+":         "gfx908",
	} {
		if got, err := Lookup(name); err != nil || got.Name != want {
			t.Errorf("%s is %q (error: %v), want %s", name, got.Name, err, want)
		}
	}
}

func TestUnknownNamesListTheKnown(t *testing.T) {
	for _, name := range []string{"", "gfx940", "gfx110", "amdgcn-amd-amdhsa"} {
		_, err := Lookup(name)
		for _, known := range All() {
			if err == nil || !strings.Contains(err.Error(), known.Name) {
				t.Fatalf("the error for %q does not name %s: %v", name, known.Name, err)
			}
		}
	}
}
