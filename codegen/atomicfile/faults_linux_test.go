package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/convir/convir/codegen/atomicfile"
)

// inChild runs write on an old file in a process of its own. It returns how that ended, once it has seen the file intact and writable.
func inChild(t *testing.T, write func(path string)) (output []byte, err error) {
	const role = "ATOMICFILE_TEST_PATH"
	if path := os.Getenv(role); path != "" {
		write(path)
		return nil, nil
	}
	path := oldFile(t)
	child := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run", t.Name())
	child.Env = append(os.Environ(), role+"="+path)
	output, err = child.CombinedOutput()
	check(t, path, "old")
	if err := atomicfile.WriteBytes(path, []byte("new")); err != nil {
		t.Error(err)
	}
	check(t, path, "new")
	return output, err
}

func TestKillInMidWrite(t *testing.T) {
	_, err := inChild(t, func(path string) {
		_ = atomicfile.Write(path, func(w io.Writer) error {
			_, err := w.Write(make([]byte, 1<<20))
			return errors.Join(err, syscall.Kill(os.Getpid(), syscall.SIGKILL))
		})
	})
	if err == nil || err.Error() != "signal: killed" {
		t.Errorf("the child ended with %v", err)
	}
}

// A limit on the size of files makes the system refuse a write halfway, as a full disk does.
func TestDiskFillsInMidWrite(t *testing.T) {
	output, err := inChild(t, func(path string) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 19, Max: 1 << 19}); err != nil {
			t.Fatal(err)
		}
		if err := atomicfile.WriteBytes(path, make([]byte, 1<<20)); !errors.Is(err, syscall.EFBIG) {
			t.Errorf("got %v", err)
		}
	})
	if err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestFullDeviceIsNamed(t *testing.T) {
	const want = "cannot write '/dev/full': no space left on device"
	if err := atomicfile.WriteBytes("/dev/full", []byte("new")); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
