package rocm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/convir/convir"
	"github.com/convir/convir/codegen/verify"
)

var buildStandIn = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("../../codegen/internal/hipstandin/build", folder).CombinedOutput()
})

// withHIP returns a shell in which the stand-in poses as a release of ROCm with these GPUs.
func withHIP(t *testing.T, release, gpus string) shell {
	s := newShell(t, "CONVIR_HIP_LIBRARY=", "ROCM_PATH="+filepath.Join(folder, release), "STANDIN_GPUS="+gpus)
	if out, err := buildStandIn(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return s
}

const layer = "convfp16 -n 1 -c 64 -k 32 -H 6 -W 6 -y 3 -x 3 -p 1 -q 1 -I NHWC -f NHWC -O NHWC -F 1"

func TestEachReleaseRuns(t *testing.T) {
	t.Parallel()
	for release, gpus := range map[string]string{"rocm5": "gfx1030,gfx90a:sramecc+:xnack-", "rocm6": "gfx942,gfx1100", "rocm7": "gfx950,gfx1201"} {
		t.Run(release, func(t *testing.T) {
			s := withHIP(t, release, gpus)
			s.run("convir run --verify "+layer+" 2>&1", "using device hip:0", passed)
			_, second, _ := strings.Cut(gpus, ",")
			s.run("convir gen -pv --arch "+second+" "+layer+" | convir driver -c | convir run 2>&1", "using device hip:1", passed)
		})
	}
}

func TestSelftest(t *testing.T) {
	withHIP(t, "rocm6", "gfx942").run("convir selftest --device hip", "stand-in", " verified, 0 failed")
}

func TestBenchTakesTheTunedPlan(t *testing.T) {
	s := withHIP(t, "rocm7", "gfx1201")
	const pointwise = " convfp16 -n 1 -c 32 -k 16 -H 4 -W 4 -y 1 -x 1 -F 1"
	words := strings.Fields(s.run("convir tune --device hip --candidates 3" + pointwise))
	winner := words[len(words)-1]
	s.run("cat tuning.tsv", "gfx1201", winner)
	s.run("convir bench --device hip"+pointwise, "hip:0", winner)
}

// The first problem's result alone is larger than the GPU. The second must still run.
func TestOutOfMemory(t *testing.T) {
	s := withHIP(t, "rocm6", "gfx942")
	s.run("printf '%s\n' 'conv -n 1 -c 1 -H 512 -W 512 -k 20000 -y 1 -x 1 -F 1 # huge' '" + layer + " # small' > suite.txt")
	out, messages, err := s.try("convir run --device hip suite.txt")
	if err == nil || !strings.Contains(messages, "huge: FAILED") || !strings.Contains(messages, "out of memory") || !strings.HasPrefix(out, "small: ") {
		t.Errorf("%v\n%s%s", err, out, messages)
	}
}

// This is AMD's own library.
func TestNoGPU(t *testing.T) {
	s := newShell(t, "CONVIR_HIP_LIBRARY=", "HIP_VISIBLE_DEVICES=-1")
	s.run("! convir run --device hip "+layer+" 2>&1", "finds no GPU", "/dev/kfd")
	s.run("convir run --verify "+layer, passed)
}

func TestAcceptanceCases(t *testing.T) {
	if os.Getenv("CONVIR_SHARED") == "" {
		t.Skip("CONVIR_SHARED does not name a folder with the acceptance cases")
	}
	withHIP(t, "rocm6", "gfx942").run(`CONVIR=convir python3 "$CONVIR_SHARED"/cases/check hip "$CONVIR_SHARED"/cases/conv-*`, "cases match")
}

// A split sum has two launches and a workspace. The example must give the very bits that convir's own launch gives.
func TestExampleInC(t *testing.T) {
	s := withHIP(t, "rocm6", "gfx942")
	source, err := filepath.Abs("../examples/hip/launch.c")
	s.check(err)
	s.run(`cc -Wall -Werror -D__HIP_PLATFORM_AMD__ '` + source + `' "$ROCM_PATH"/lib/libamdhip64.so.6 -Wl,-rpath,"$ROCM_PATH"/lib -ljansson -o launch`)
	s.run("convir gen -o conv.mlir " + layer)
	plan := s.splitPlan("conv.mlir", "gfx942", "2")
	for _, stage := range []string{"object", "launch"} {
		s.run("convir compile conv.mlir --arch gfx942 --perf_config " + plan + " --emit " + stage + " -o conv." + stage)
	}

	m, err := convir.Parse("conv.mlir", s.read("conv.mlir"))
	s.check(err)
	device, err := convir.Open(t.Context(), "sim:gfx942")
	s.check(err)
	defer device.Close()
	kernel, err := convir.Load(t.Context(), device, m, convir.Options{PerfConfig: plan})
	s.check(err)
	args, err := verify.RandomArgs(m, kernel.Function, 1)
	s.check(err)
	want, err := kernel.Run(t.Context(), args...)
	s.check(err)

	for i, arg := range args {
		s.check(os.WriteFile(filepath.Join(s.dir, fmt.Sprint("arg", i)), arg.Data, 0o666))
	}
	s.run("./launch conv.launch conv.object arg0 arg1 result")
	if !slices.Equal(s.read("result"), want[0].Data) {
		t.Error("the example's result differs from convir's")
	}
}
