package lit_test

import (
	"testing"

	"github.com/convir/convir/lit"
	"github.com/convir/convir/tools/opt"
)

func TestFiles(t *testing.T) {
	lit.Run(t, "testdata", lit.Tools{
		"convir-opt": opt.Standard("convir-opt").Run,
		"convir":     lit.Build(t, "../tools/convir"),
	})
}
