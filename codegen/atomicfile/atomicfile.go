// Package atomicfile replaces files whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// DraftPrefix begins the name of a file that is about to replace another.
// A kill can leave one behind where the system has no files without names.
const DraftPrefix = ".convir-"

// Write gives the file at path the content that write produces. After any
// failure, or a kill, the file is as it was. A file that exists keeps its
// permissions, and a link to it stays a link. A device or a pipe is written directly.
func Write(path string, write func(io.Writer) error) error {
	var own error // write's, as opposed to the file's
	err := replace(path, func(file io.Writer) error {
		w := bufio.NewWriter(file)
		failure := write(w)
		if err := w.Flush(); err != nil {
			return err
		}
		own = failure
		return own
	})
	if err == nil || own != nil {
		return own
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is the draft's
	}
	return fmt.Errorf("cannot write '%s': %w", path, err)
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func replace(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return writeDirectly(path, write)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	name := filepath.Join(filepath.Dir(path), DraftPrefix+rand.Text())
	draft, giveName, err := createDraft(name)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	defer draft.Close()
	if old != nil {
		_ = draft.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := write(draft); err != nil {
		return err
	}
	if err := errors.Join(draft.Sync(), giveName(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}

func writeDirectly(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return write(file)
}

func createNamed(name string) (draft *os.File, giveName func() error, err error) {
	draft, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return draft, func() error { return nil }, err
}
