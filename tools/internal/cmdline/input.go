package cmdline

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/convir/convir/ir/asm"
)

// ReadText returns a file's name for diagnostics, and its content. "-" and "" are stdin.
// It stops one byte past asm.MaxFileSize, which is enough for the parser to refuse the file.
func ReadText(path string, stdin io.Reader) (name string, text []byte, err error) {
	var content bytes.Buffer
	name, from := "<stdin>", stdin
	if path != "" && path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, fmt.Errorf("cannot open input file '%s': %w", path, cause(err))
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			content.Grow(int(min(info.Size(), asm.MaxFileSize)) + 2*bytes.MinRead)
		}
		name, from = path, file
	}
	if _, err := content.ReadFrom(io.LimitReader(from, asm.MaxFileSize+1)); err != nil {
		return "", nil, fmt.Errorf("cannot read '%s': %w", name, cause(err))
	}
	return name, content.Bytes(), nil
}

// cause drops the system call and the path, which the message has said in its own words.
func cause(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost error repeats the path
		return pathErr.Err
	}
	return err
}
