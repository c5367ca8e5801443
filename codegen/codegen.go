// Package codegen compiles a module of the gpu stage to a program that a device can load:
// an AMDGPU code object, PTX, or a shared library for the host.
//
// It writes LLVM IR and has llc, release 19 to 22, compile it; ld.lld links what is not PTX.
// Results are cached on disk. The target is the one that the module's convir.arch attribute names.
package codegen

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/convir/convir/codegen/internal/cache"
	"github.com/convir/convir/codegen/internal/llvm"
	"github.com/convir/convir/codegen/internal/toolchain"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// Options adjust a compilation. The zero Options is ready.
type Options struct {
	// CodeObjectVersion is that of an AMDGPU code object: 4, 5 or 6. The default is 5.
	CodeObjectVersion int
	// LLVM picks an installation: a release number, the path of an llc, or a folder that has llc or bin/llc.
	// The default is the variable CONVIR_LLVM, and then the first usable one on PATH or in ROCm's folder.
	LLVM string
	// Cache is the folder that keeps compiled code, or "off".
	// The default is the variable CONVIR_CACHE, and then convir under the user's cache folder.
	Cache string
}

// ErrNoLLVM is wrapped by the errors that installing LLVM would mend. They give the command.
var ErrNoLLVM = toolchain.ErrMissing

// Compile returns the code of m's kernels, with the launches of its host functions.
// Their tensors have the shapes of the functions' memrefs.
func Compile(ctx context.Context, m ir.Module, opts Options) (*runtime.Program, error) {
	s, err := readStage(m)
	if err != nil {
		return nil, err
	}
	functions, err := s.functions()
	if err != nil {
		return nil, err
	}
	code, err := s.build(ctx, opts, s.target.Vendor != target.NVIDIA)
	if err != nil {
		return nil, err
	}
	return &runtime.Program{Arch: s.target.Name, Code: code, Functions: functions}, nil
}

// Functions returns the launches of m's host functions, as Compile would. It needs no LLVM.
func Functions(m ir.Module) ([]runtime.Function, error) {
	s, err := readStage(m)
	if err != nil {
		return nil, err
	}
	return s.functions()
}

// WriteLLVM writes m's kernels as IR for LLVM 22. It needs no LLVM.
func WriteLLVM(w io.Writer, m ir.Module, opts Options) error {
	s, err := readStage(m)
	if err != nil {
		return err
	}
	text, err := s.translate(opts, toolchain.Newest)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

// WriteAssembly writes m's kernels in the target's assembly language.
func WriteAssembly(ctx context.Context, w io.Writer, m ir.Module, opts Options) error {
	s, err := readStage(m)
	if err != nil {
		return err
	}
	text, err := s.build(ctx, opts, false)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// FindLLVM describes the installation that Compile would use for t, or says what is missing.
func FindLLVM(ctx context.Context, t target.Target, opts Options) (string, error) {
	tools, err := toolchain.Find(ctx, opts.LLVM)
	if err != nil {
		return "", err
	}
	llc, err := tools.Path("llc")
	if t.Vendor != target.NVIDIA {
		_, err = tools.Path("ld.lld")
	}
	return fmt.Sprintf("LLVM %s (%s)", tools.Version, llc), err
}

func (s stage) translate(opts Options, release int) (string, error) {
	version := cmp.Or(opts.CodeObjectVersion, 5)
	if version < 4 || version > 6 {
		return "", fmt.Errorf("the code object version is %d but must be 4, 5 or 6", version)
	}
	return llvm.Translate(s.kernels, llvm.Options{Target: s.target, Release: release, CodeObjectVersion: version})
}

// firstRelease lists the chips that the oldest supported LLVM does not know. Given one, llc only warns.
var firstRelease = map[string]int{"gfx950": 20}

// build returns assembly text, or a linked shared object.
func (s stage) build(ctx context.Context, opts Options, link bool) ([]byte, error) {
	tools, err := toolchain.Find(ctx, opts.LLVM)
	if err != nil {
		return nil, err
	}
	if err := tools.Require(firstRelease[s.target.CPU], s.target.Name); err != nil {
		return nil, err
	}
	text, err := s.translate(opts, tools.Major)
	if err != nil {
		return nil, err
	}
	flags := llcFlags(s.target, link)
	store, key := cache.Open(opts.Cache), cache.KeyOf(slices.Concat([]string{tools.Version, text}, flags, linkFlags)...)
	if code, ok := store.Get(key); ok {
		return code, nil
	}
	code, err := tools.Run(ctx, "llc", []byte(text), flags...)
	if err == nil && link {
		code, err = tools.Run(ctx, "ld.lld", code, linkFlags...)
	}
	if err != nil {
		return nil, err
	}
	store.Put(key, code)
	return code, nil
}

// A misspelt intrinsic or a call into libm passes llc in silence, so the link must refuse it.
var linkFlags = []string{"-shared", "--no-undefined", "--threads=1", "/dev/stdin", "-o", "-"}

func llcFlags(t target.Target, object bool) []string {
	flags := []string{"-O2", "-mcpu=" + t.CPU, "-mattr=" + t.Attrs}
	if object {
		flags = append(flags, "-filetype=obj")
	}
	switch t.Vendor {
	case target.AMD:
		// Sinking moves matrix instructions past branches, and their operands then wait in registers, or spill.
		// Strength reduction may make a buffer offset of a negative register and a constant, which not every chip lets wrap around.
		return append(flags, "--disable-machine-sink", "--disable-lsr")
	case target.NVIDIA:
		return append(flags, "--nvptx-short-ptr")
	case target.Host:
		return append(flags, "--relocation-model=pic")
	}
	return flags
}
