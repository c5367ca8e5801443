package cmdline

import (
	"io"

	"github.com/convir/convir/codegen/atomicfile"
)

// WriteOutput hands write the file at path, which is replaced only if write succeeds. "-" and "" are stdout.
func WriteOutput(path string, stdout io.Writer, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(stdout)
	}
	return atomicfile.Write(path, write)
}
