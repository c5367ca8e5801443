package rocm

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// folder holds what the tests build.
var folder string

func TestMain(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "convir-rocm"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	if out, err := exec.Command("go", "build", "-o", folder, "../../tools/convir").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, out)
	}
	m.Run()
}

// shell runs a test's commands in a scratch folder, which holds its tuning database too.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) shell {
	t.Parallel()
	dir := t.TempDir()
	return shell{t, dir, append(env, "PATH="+folder+":"+os.Getenv("PATH"), "CONVIR_TUNING_DB="+filepath.Join(dir, "tuning.tsv"))}
}

func (s shell) try(command string) (stdout, stderr string, err error) {
	var out, messages bytes.Buffer
	cmd := exec.CommandContext(s.Context(), "bash", "-o", "pipefail", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &out, &messages
	err = cmd.Run()
	return out.String(), messages.String(), err
}

// run returns what a command prints, which must hold all that is wanted.
func (s shell) run(command string, wants ...string) string {
	s.Helper()
	out, messages, err := s.try(command)
	if err != nil {
		s.Fatalf("%s: %v\n%s%s", command, err, out, messages)
	}
	for _, want := range wants {
		if !strings.Contains(out, want) {
			s.Errorf("%s does not print %q:\n%s", command, want, out)
		}
	}
	return out
}

func (s shell) read(name string) []byte {
	s.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	s.check(err)
	return data
}

func (s shell) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// splitPlan returns the likeliest plan for a file's contraction that can cut its sum into that many parts.
func (s shell) splitPlan(file, arch, parts string) string {
	s.Helper()
	for plan := range strings.FieldsSeq(s.run("convir gen --emit-tuning-space=exhaustive --arch " + arch + " " + file + " | sed -nE 's/split=[0-9]+/split=" + parts + "/p'")) {
		if _, _, err := s.try("convir compile --emit gpu --arch " + arch + " --perf_config " + plan + " " + file); err == nil {
			return plan
		}
	}
	s.Fatalf("no plan for %s takes split=%s", arch, parts)
	return ""
}

const passed = "[1 1 1]\n"
