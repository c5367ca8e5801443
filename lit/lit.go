// Package lit runs .mlir files as Go tests, by the commands in their comments:
//
//	// RUN: convir-opt %s --canonicalize | mlir-opt-22
//	// RUN: not convir-opt %s --no-such-pass 2>&1
//
// Every command must succeed, or fail with an exit code if "not" stands before
// it. What the lines of x.mlir print must equal the file x.golden beside it,
// which "go test -update" writes; a test that prints nothing needs none.
//
// A line is a pipeline with quotes, "<", ">", "2>" and "2>&1" as in a shell, and
// goes on in the next RUN line after a final backslash. %s is the test file, %S
// its folder, %t a path for scratch files, and %% a percent sign. Folders named
// Inputs hold no tests.
package lit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"
)

// Run runs each .mlir file under dir as a parallel subtest. A command that is not in tools is looked up in PATH.
func Run(t *testing.T, dir string, tools Tools) {
	t.Helper()
	found := false
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "Inputs":
			return fs.SkipDir
		case filepath.Ext(path) == ".mlir":
			found = true
			name, _ := filepath.Rel(dir, path) // path is under dir
			t.Run(filepath.ToSlash(name), func(t *testing.T) {
				t.Parallel()
				runFile(t, filepath.ToSlash(path), tools)
			})
		}
		return nil
	})
	if err != nil || !found {
		t.Fatalf("found no tests under %s: %v", dir, err)
	}
}

func runFile(t *testing.T, path string, tools Tools) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	scratch := filepath.Join(t.TempDir(), "scratch")
	expand := strings.NewReplacer("%%", "%", "%s", path, "%S", filepath.Dir(path), "%t", scratch)
	lines, err := runLines(string(text))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	var output bytes.Buffer
	for _, line := range lines {
		commands, err := parsePipeline(line.text, expand)
		if err == nil {
			err = tools.runPipeline(t.Context(), commands, &output)
		}
		if err != nil {
			t.Fatalf("%s:%d: RUN:%s\n%v", path, line.number, line.text, err)
		}
	}
	name := strings.TrimSuffix(filepath.Base(path), ".mlir")
	golden := goldie.New(t, goldie.WithFixtureDir(filepath.Dir(path)))
	if _, err := os.Stat(golden.GoldenFileName(t, name)); output.Len() > 0 || !errors.Is(err, fs.ErrNotExist) {
		golden.Assert(t, name, bytes.ReplaceAll(output.Bytes(), []byte(scratch), []byte("%t")))
	}
}
