package cpu_test

import (
	"os"
	"strings"
	"testing"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/codegen/runtime"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
	"github.com/convir/convir/ir"
)

// eachLayer calls check on the function that each MIOpenDriver line has by default, with its filter constant.
func eachLayer(t *testing.T, lines string, threads int, check func(name string, f runtime.Function)) {
	for _, layer := range Must(problem.ReadLines(&ir.Source{Name: "layers", Text: lines})) {
		kernels := Must(build.Kernels(t.Context(), Must(layer.Module(layer.Loc)), build.Options{Arch: "x86-64-v4", Units: threads, Constants: []int{0}}))
		check(layer.Name, Must(codegen.Functions(kernels))[0])
	}
}

func TestScratchIsSmallerThanTheTensors(t *testing.T) {
	const threads = 64
	eachLayer(t, string(Must(os.ReadFile("../../../tools/bench/cpu-forward.txt"))), threads, func(name string, f runtime.Function) {
		tensors, last := 0, f.Launches[len(f.Launches)-1]
		for i := range f.NumBuffers() {
			tensors += f.Buffer(i).Bytes()
		}
		if scratch := f.Workspace + last.Shared*min(threads, last.Grid[0]); scratch > tensors {
			t.Errorf("%s has %d bytes of scratch memory for tensors of %d", name, scratch, tensors)
		}
	})
}

// Without sliding, each product of a depthwise layer has a load of its own, and takes twice as long.
func TestLongDepthwiseWindowsSlide(t *testing.T) {
	const common = "conv -F 1 -n 1 -c 128 -k 128 -g 128 -H 32 -W 32 --in_layout NHWC --fil_layout NHWC --out_layout NHWC "
	eachLayer(t, common+"-y 31 -x 31 -p 15 -q 15\n"+common+"-y 21 -x 1 -p 10\n"+common+"-y 1 -x 21 -q 10\n", 2, func(name string, f runtime.Function) {
		if plan := f.Launches[0].Plan; !strings.Contains(plan, "slide=1") {
			t.Errorf("%s gets %s", name, plan)
		}
	})
}
