package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// Run feeds input to one of the installation's programs, and returns what it writes to standard output.
// The program, and any that it started, is ended when ctx is done or the Timeout has passed.
func (l *LLVM) Run(ctx context.Context, tool string, input []byte, args ...string) ([]byte, error) {
	path, err := l.Path(tool)
	if err != nil {
		return nil, err
	}
	return run(ctx, l.Timeout, path, input, args...)
}

func run(ctx context.Context, timeout time.Duration, path string, input []byte, args ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var output, complaint bytes.Buffer
	cmd := exec.CommandContext(limited, path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &output, &complaint
	cmd.Env = append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1") // a crash report would otherwise take seconds
	cmd.WaitDelay = 5 * time.Second
	confine(cmd)

	// A child that dies with its parent does so with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	switch err := cmd.Run(); {
	case err == nil:
		return output.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("%s did not finish in %v, and was stopped", path, timeout)
	default:
		return nil, fmt.Errorf("%s failed (%w)%s", path, err, gist(complaint.String()))
	}
}

// gist returns the part of a complaint that comes before any stack dump.
func gist(complaint string) string {
	const longest = 2000
	complaint, _, _ = strings.Cut(complaint, "PLEASE submit a bug report")
	if complaint = strings.TrimSpace(complaint); complaint == "" {
		return ""
	}
	return ": " + complaint[:min(len(complaint), longest)]
}
