package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/convir/convir/codegen/atomicfile"
)

func oldFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "a file")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func check(t *testing.T, path, want string) {
	t.Helper()
	got, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if string(got) != want || len(entries) != 1 {
		t.Errorf("the file holds %q and the folder %v; want %q alone", got, entries, want)
	}
}

func TestFailedWriterLeavesTheOldFile(t *testing.T) {
	path := oldFile(t)
	err := atomicfile.Write(path, func(w io.Writer) error {
		if _, err := w.Write(make([]byte, 1<<20)); err != nil {
			return err
		}
		return io.ErrUnexpectedEOF
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	check(t, path, "old")
}

func TestLinkAndPermissionsAreKept(t *testing.T) {
	path, link := oldFile(t), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.Symlink(path, link), atomicfile.WriteBytes(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	check(t, path, "new")
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode is %v", info.Mode())
	}
}
