package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// install writes a script that answers --version as an llc of that release does, and otherwise runs body.
func install(t *testing.T, path string, release int, body string) string {
	script := fmt.Sprintf("#!/bin/sh\nPATH=/usr/bin:/bin\n[ \"$1\" = --version ] && exec echo 'AMD LLVM version %d.0.0git'\n%s\n", release, body)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(script), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

// bareMachine hides the real LLVM. It returns a folder whose bin is all of PATH, and whose rocm is ROCm's.
func bareMachine(t *testing.T) string {
	root := filepath.Join(t.TempDir(), "a machine")
	t.Setenv("PATH", root+"/bin")
	t.Setenv("ROCM_PATH", root+"/rocm")
	t.Setenv(Setting, "")
	return root
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		name      string
		installed map[string]int
		setting   string // ROOT stands for the machine's folder
		want      int
		complaint string
	}{
		{name: "the newest on PATH", installed: map[string]int{"bin/llc-19": 19, "bin/llc-21": 21, "bin/llc": 20}, want: 21},
		{name: "ROCm's", installed: map[string]int{"rocm/llvm/bin/llc": 19}, want: 19},
		{name: "ROCm's, past one that is too old", installed: map[string]int{"bin/llc": 14, "rocm/lib/llvm/bin/llc": 20}, want: 20},
		{name: "by number", installed: map[string]int{"bin/llc-19": 19, "bin/llc-22": 22}, setting: "19", want: 19},
		{name: "by folder", installed: map[string]int{"bin/llc-22": 22, "own/bin/llc": 20}, setting: "ROOT/own", want: 20},
		{name: "by path", installed: map[string]int{"own/my-llc": 21}, setting: "ROOT/own/my-llc", want: 21},
		{name: "none", complaint: "there is no llc on PATH or in ROCm's folder"},
		{name: "too old", installed: map[string]int{"bin/llc": 18}, complaint: "bin/llc is release 18.0.0git"},
		{name: "too new", installed: map[string]int{"bin/llc": 23}, complaint: "bin/llc is release 23.0.0git"},
		{name: "a setting never falls back", installed: map[string]int{"bin/llc-22": 22}, setting: "20", complaint: `there is no llc at "20"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := bareMachine(t)
			for path, release := range c.installed {
				install(t, filepath.Join(root, path), release, "")
			}
			t.Setenv(Setting, strings.Replace(c.setting, "ROOT", root, 1))
			found, err := Find(t.Context(), "")
			if c.complaint != "" {
				wantRemedy(t, err, c.complaint, "apt-get install llvm-22 lld-22")
			} else if err != nil || found.Major != c.want {
				t.Errorf("got %+v and %v, want release %d", found, err, c.want)
			}
		})
	}
}

func wantRemedy(t *testing.T, err error, complaint, command string) {
	t.Helper()
	if !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), complaint) || !strings.Contains(err.Error(), command) {
		t.Errorf("got %v, want %q and %q", err, complaint, command)
	}
}

func standIn(t *testing.T, release int, body string) *LLVM {
	llvm, err := Find(t.Context(), install(t, filepath.Join(bareMachine(t), "bin/llc"), release, body))
	if err != nil {
		t.Fatal(err)
	}
	return llvm
}

func TestIncompleteInstallation(t *testing.T) {
	llvm := standIn(t, 19, "")
	_, err := llvm.Run(t.Context(), "ld.lld", nil)
	wantRemedy(t, err, "there is no ld.lld", "llvm-19 lld-19")
	wantRemedy(t, llvm.Require(20, "gfx950"), "gfx950 needs release 20", "llvm-22 lld-22")
}

func TestUpgradeIsNoticed(t *testing.T) {
	old := standIn(t, 19, "")
	if found, err := Find(t.Context(), install(t, old.llc, 22, "# upgraded")); err != nil || found.Major != 22 {
		t.Errorf("got %+v and %v", found, err)
	}
}

func TestCrashGivesItsCauseAndNoOutput(t *testing.T) {
	llvm := standIn(t, 22, `echo half; printf 'LLVM ERROR: no way\nPLEASE submit a bug report\nStack dump:' >&2; kill -KILL $$`)
	output, err := llvm.Run(t.Context(), "llc", make([]byte, 1<<20))
	if want := "llc failed (signal: killed): LLVM ERROR: no way"; output != nil || err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %q and %v, want %q", output, err, want)
	}
}

// await polls until done holds.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitProcess returns the number that a stand-in writes to a file beside itself.
func awaitProcess(t *testing.T, llvm *LLVM) (pid string) {
	await(t, "llc to start", func() bool {
		text, _ := os.ReadFile(llvm.llc + ".pid")
		pid = strings.TrimSpace(string(text))
		return pid != ""
	})
	return pid
}

func awaitEnd(t *testing.T, pid string) {
	await(t, "process "+pid+" to end", func() bool {
		status, err := os.ReadFile("/proc/" + pid + "/status")
		return err != nil || strings.Contains(string(status), "(zombie)")
	})
}

func TestHangIsReported(t *testing.T) {
	llvm := standIn(t, 22, "sleep 600")
	llvm.Timeout = 50 * time.Millisecond
	if _, err := llvm.Run(t.Context(), "llc", nil); err == nil || !strings.Contains(err.Error(), "did not finish in 50ms") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsAWrappersChildrenToo(t *testing.T) {
	llvm := standIn(t, 22, `sleep 600 & echo $! > "$0.pid"; wait`)
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		_, err := llvm.Run(ctx, "llc", nil)
		result <- err
	}()
	child := awaitProcess(t, llvm)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	awaitEnd(t, child)
}

func TestLLCDoesNotOutliveAKill(t *testing.T) {
	const role = "TOOLCHAIN_TEST_LLC"
	if llc := os.Getenv(role); llc != "" {
		_, err := run(t.Context(), time.Hour, llc, nil)
		t.Fatalf("llc ended before its parent was killed: %v", err)
	}
	llvm := standIn(t, 22, `echo $$ > "$0.pid"; exec sleep 600`)
	parent := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run", t.Name())
	parent.Env = append(os.Environ(), role+"="+llvm.llc)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	child := awaitProcess(t, llvm)
	if err := parent.Process.Kill(); err != nil || parent.Wait() == nil {
		t.Fatalf("the parent was not killed: %v", err)
	}
	awaitEnd(t, child)
}
