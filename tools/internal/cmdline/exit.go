package cmdline

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/convir/convir/ir"
)

// Exit reports err on stderr as the named tool, and returns the exit code:
// 0 for nil and flag.ErrHelp, 2 for a *UsageError, and 1 otherwise.
func Exit(stderr io.Writer, tool string, err error) int {
	_, misused := errors.AsType[*UsageError](err)
	diagnostic, located := errors.AsType[*ir.Diagnostic](err)
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case misused:
		fmt.Fprintf(stderr, "%s: error: %v\nTry '%s --help'.\n", tool, err, tool)
		return 2
	case errors.Is(err, ErrReported), errors.Is(err, syscall.EPIPE): // a reader that has left wants no message
	case located && err.Error() == diagnostic.Error():
		fmt.Fprintln(stderr, err)
	default:
		fmt.Fprintf(stderr, "%s: error: %v\n", tool, err)
	}
	return 1
}

// Version returns the line that --version prints.
func Version(tool string) string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s %s/%s", tool, version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
