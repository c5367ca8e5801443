package lit_test

import (
	"path/filepath"
	"testing"

	"github.com/convir/convir/lit"
	"github.com/convir/convir/tools/cli"
	"github.com/convir/convir/tools/opt"
)

func TestFiles(t *testing.T) {
	t.Setenv("CONVIR_TUNING_DB", filepath.Join(t.TempDir(), "tuning")) // the user's own plans would change what is printed
	lit.Run(t, "testdata", lit.Tools{"convir-opt": opt.Standard("convir-opt").Run, "convir": cli.Main})
}
