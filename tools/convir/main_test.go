package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"convir": main}) }

// TestScripts runs the tool as a process of its own. Scripts find the repository at $ROOT.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	shared := t.TempDir()
	buildStandIn := sync.OnceValues(exec.Command(root+"/codegen/internal/hipstandin/build", shared).CombinedOutput)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("EXAMPLES", root+"/lit/examples")
			env.Setenv("CONVIR_CACHE", shared+"/cache")
			env.Setenv("CONVIR_TUNING_DB", env.WorkDir+"/default.tsv")
			for _, gpus := range []string{"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"} {
				env.Setenv(gpus, "-1")
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "npy": writeNPY, "await": await,
			"standin": func(ts *testscript.TestScript, _ bool, _ []string) {
				if output, err := buildStandIn(); err != nil {
					ts.Fatalf("%v\n%s", err, output)
				}
				ts.Setenv("ROCM_PATH", shared+"/rocm6")
			},
		},
	})
}

// exits CODE ARG... runs convir, which must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("convir", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("the exit code is %d, not %s, or the tool crashed", code, args[0])
	}
}

// npy FILE DESCR FORTRAN SHAPE VALUE... writes floats as NumPy does.
func writeNPY(ts *testscript.TestScript, _ bool, args []string) {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", args[1], args[2], args[3])
	file := bytes.NewBufferString(fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n", header))
	order := map[byte]binary.ByteOrder{'<': binary.LittleEndian, '>': binary.BigEndian}[args[1][0]]
	for _, text := range args[4:] {
		x, err := strconv.ParseFloat(text, 64)
		ts.Check(err)
		if strings.HasSuffix(args[1], "f4") {
			ts.Check(binary.Write(file, order, float32(x)))
		} else {
			ts.Check(binary.Write(file, order, x))
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), file.Bytes(), 0o666))
}

// await FILE waits until the file exists.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for start := time.Now(); time.Since(start) < 5*time.Minute; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never came", args[0])
}

func TestAClosedPipeEndsTheToolQuietly(t *testing.T) {
	for _, command := range []string{"compile --arch gfx942 --emit gpu", "run --device interp", "bench --device interp"} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		reader.Close()
		var messages bytes.Buffer
		tool := exec.Command("convir", append(strings.Fields(command), "--tuning-db=none", "../../lit/examples/conv.mlir")...)
		tool.Stdout, tool.Stderr = writer, &messages
		if err := tool.Run(); tool.ProcessState.ExitCode() != 1 || messages.Len() > 0 {
			t.Errorf("%s: %v\n%s", command, err, &messages)
		}
		writer.Close()
	}
}

func TestCtrlCEndsTheWaitForStandardInput(t *testing.T) {
	var messages bytes.Buffer
	tool := exec.Command("convir", "run")
	tool.Stderr = &messages
	input, err := tool.StdinPipe()
	if err = errors.Join(err, tool.Start()); err != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so the tool is reading by the time that this returns.
	if _, err := input.Write(bytes.Repeat([]byte("\n"), 1<<21)); err != nil {
		t.Fatal(err)
	}
	if err := tool.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := tool.Wait(); tool.ProcessState.ExitCode() != 1 || messages.String() != "convir run: error: interrupted\n" {
		t.Errorf("%v\n%s", err, &messages)
	}
}
