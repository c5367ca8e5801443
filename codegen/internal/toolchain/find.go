// Package toolchain finds an installation of LLVM and runs its programs.
// Data goes through pipes, so a run leaves no file behind however it ends.
package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The releases of LLVM that convir writes IR for.
const (
	Oldest = 19
	Newest = 22
)

// Setting is the environment variable that picks an installation.
const Setting = "CONVIR_LLVM"

// DefaultTimeout is how long one program may run before it counts as hung.
const DefaultTimeout = 5 * time.Minute

// ErrMissing is wrapped by every error that installing LLVM would mend.
var ErrMissing = errors.New("no usable LLVM")

// LLVM is one installation.
type LLVM struct {
	Major   int
	Version string // in full, such as "22.1.0"
	Timeout time.Duration

	llc string
}

// Find returns the installation at location: a release number, the path of an llc, or a folder that has llc
// or bin/llc. Without a location it goes by the Setting, and then takes the first usable of PATH and ROCm.
func Find(ctx context.Context, location string) (*LLVM, error) {
	location = cmp.Or(location, os.Getenv(Setting))
	var refused []string
	for _, candidate := range candidates(location) {
		llc, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		found, err := probe(ctx, llc)
		if err == nil || ctx.Err() != nil {
			return found, cmp.Or(ctx.Err(), err)
		}
		refused = append(refused, err.Error())
	}
	why := "there is no llc on PATH or in ROCm's folder"
	if location != "" {
		why = fmt.Sprintf("there is no llc at %q", location)
	}
	return nil, fmt.Errorf("%w: %s; convir needs release %d to %d: install it with `%s`, or set %s to its folder",
		ErrMissing, cmp.Or(strings.Join(refused, "; "), why), Oldest, Newest, installCommand(Newest), Setting)
}

func candidates(location string) []string {
	if _, err := strconv.Atoi(location); err == nil {
		return []string{"llc-" + location}
	}
	if location != "" {
		return []string{location, location + "/llc", location + "/bin/llc"}
	}
	var names []string
	for major := Newest; major >= Oldest; major-- {
		names = append(names, "llc-"+strconv.Itoa(major))
	}
	rocm := cmp.Or(os.Getenv("ROCM_PATH"), "/opt/rocm")
	return append(names, "llc", rocm+"/llvm/bin/llc", rocm+"/lib/llvm/bin/llc")
}

var versionLine = regexp.MustCompile(`LLVM version ((\d+)\.\S+)`)

// versions spares a tuner one run of llc for every kernel, each as slow as compiling a small one.
var versions sync.Map // of a build to its answer

// build tells one file from another that took its place.
type build struct {
	path           string
	size, modified int64
}

func askVersion(ctx context.Context, llc string) ([]byte, error) {
	const patience = 30 * time.Second
	info, err := os.Stat(llc)
	if err != nil {
		return nil, err
	}
	key := build{llc, info.Size(), info.ModTime().UnixNano()}
	if answer, ok := versions.Load(key); ok {
		return answer.([]byte), nil
	}
	answer, err := run(ctx, patience, llc, nil, "--version")
	if err == nil {
		versions.Store(key, answer)
	}
	return answer, err
}

func probe(ctx context.Context, llc string) (*LLVM, error) {
	text, err := askVersion(ctx, llc)
	if err != nil {
		return nil, err
	}
	match := versionLine.FindSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("%s does not tell its version", llc)
	}
	major, err := strconv.Atoi(string(match[2]))
	if err != nil || major < Oldest || major > Newest {
		return nil, fmt.Errorf("%s is release %s", llc, match[1])
	}
	return &LLVM{Major: major, Version: string(match[1]), Timeout: DefaultTimeout, llc: llc}, nil
}

// Path returns where one of the installation's programs is, such as "ld.lld" or "llvm-objdump".
func (l *LLVM) Path(tool string) (string, error) {
	if tool == "llc" {
		return l.llc, nil
	}
	target, err := filepath.EvalSymlinks(l.llc)
	if err != nil {
		return "", err
	}
	versioned := tool + "-" + strconv.Itoa(l.Major)
	for _, name := range []string{filepath.Join(filepath.Dir(target), tool), versioned, filepath.Join(filepath.Dir(l.llc), tool), tool} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: there is no %s beside %s or on PATH; install it with `%s`", ErrMissing, tool, l.llc, installCommand(l.Major))
}

func installCommand(major int) string {
	if runtime.GOOS == "darwin" {
		return fmt.Sprintf("brew install llvm@%d lld@%d", major, major)
	}
	return fmt.Sprintf("sudo apt-get install llvm-%d lld-%d", major, major)
}

// Require checks that the installation is at least the release that something needs.
func (l *LLVM) Require(major int, what string) error {
	if l.Major >= major {
		return nil
	}
	return fmt.Errorf("%w: %s needs release %d or later, but %s is %s; install it with `%s`",
		ErrMissing, what, major, l.llc, l.Version, installCommand(Newest))
}
