package cpu_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/internal/toolchain"
	"github.com/convir/convir/codegen/runtime"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
	"github.com/convir/convir/ir"
)

// TestNEON runs the kernels for aarch64 under qemu-user. That has no loader
// for shared libraries, so each call becomes a static program that prints its result.
func TestNEON(t *testing.T) {
	tools := Must(toolchain.Find(t.Context(), ""))
	sweep(t, "aarch64", *draws/2, func(t *testing.T, c trial) {
		kernels := Must(build.Kernels(t.Context(), c.Module, c.options))
		var text bytes.Buffer
		OK(t, codegen.WriteLLVM(&text, kernels, codegen.Options{}))
		writeCaller(&text, Must(codegen.Functions(kernels))[0], c.Args)
		object := Must(tools.Run(t.Context(), "llc", text.Bytes(), "-O2", "-filetype=obj"))
		path := filepath.Join(t.TempDir(), "call")
		OK(t, os.WriteFile(path+".o", object, 0o600))
		Must(tools.Run(t.Context(), "ld.lld", nil, path+".o", "-o", path))
		OK(t, c.Check([][]byte{Must(exec.CommandContext(t.Context(), "qemu-aarch64", path).Output())}))
	})
}

// writeCaller writes the LLVM IR of a program that does f's launches on args, and prints the first result.
func writeCaller(w io.Writer, f runtime.Function, args [][]byte) {
	memory := func(name string, data []byte) {
		fmt.Fprintf(w, "@%s = global [%d x i8] c%v, align 64\n", name, len(data), ir.StringAttr(data))
	}
	poison := func(n int) []byte { return bytes.Repeat([]byte{0xFF}, n) }
	for i, data := range append(args[:len(args):len(args)], poison(f.Results[0].Bytes())) {
		memory(fmt.Sprint("buffer", i), data)
	}
	memory(fmt.Sprint("buffer", runtime.InWorkspace), poison(f.Workspace))
	var calls strings.Builder
	for i, launch := range f.Launches {
		var pointers []string
		for _, arg := range launch.Args {
			pointers = append(pointers, fmt.Sprintf("ptr getelementptr (i8, ptr @buffer%d, i64 %d)", arg.Buffer, arg.Offset))
		}
		fmt.Fprintf(w, "@args%d = constant [%d x ptr] [%s]\n", i, len(pointers), strings.Join(pointers, ", "))
		memory(fmt.Sprint("scratch", i), poison(launch.Shared))
		fmt.Fprintf(&calls, "call void @%s(ptr @args%d, i64 0, i64 %d, ptr @scratch%[2]d)\n", launch.Kernel, i, launch.Grid[0])
	}
	const systemCall, write, exit = `call i64 asm sideeffect "svc 0", "={x0},{x8},{x0},{x1},{x2},~{memory}"`, 64, 93
	fmt.Fprintf(w, "define void @_start() {\n%s%s(i64 %d, i64 1, ptr @buffer%d, i64 %d)\n%[2]s(i64 %[6]d, i64 0, ptr null, i64 0)\nunreachable\n}\n",
		&calls, systemCall, write, len(args), f.Results[0].Bytes(), exit)
}
