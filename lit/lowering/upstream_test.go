package lowering

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// upstreamPipeline takes linalg on tensors to the LLVM dialect, with none of convir's code.
var upstreamPipeline = []string{
	"--convert-elementwise-to-linalg", "--empty-tensor-to-alloc-tensor",
	"--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map",
	"--convert-linalg-to-loops", "--expand-strided-metadata", "--lower-affine", "--convert-math-to-funcs", "--convert-scf-to-cf",
	"--arith-expand=include-bf16", "--convert-vector-to-llvm", "--convert-math-to-llvm", "--convert-math-to-libm", "--convert-to-llvm",
	"--reconcile-unrealized-casts",
}

func command(t *testing.T, input, name string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%.4000s", name, err, complaints.String())
	}
	return string(output)
}

// mlirOpt returns what MLIR's tool makes of each module.
func mlirOpt(t *testing.T, modules []string, flags ...string) []string {
	t.Helper()
	const separator = "// -----\n"
	printed := strings.Split(command(t, strings.Join(modules, separator), "mlir-opt-22", append(flags, "--split-input-file")...), separator)
	if len(printed) != len(modules) {
		t.Fatalf("MLIR printed %d modules, want %d", len(printed), len(modules))
	}
	return printed
}

// throughMLIR has MLIR verify and print the problems' modules, and returns the problems with what it printed.
func throughMLIR(t *testing.T, problems []*migraphxtest.Problem) (printed []*migraphxtest.Problem) {
	t.Helper()
	var modules []string
	for _, p := range problems {
		modules = append(modules, asm.String(p.Module.Op))
	}
	for i, text := range mlirOpt(t, modules, "--allow-unregistered-dialect") {
		p := *problems[i]
		p.Module = parseText(t, "MLIR's @"+p.Name, text)
		printed = append(printed, &p)
	}
	return printed
}

// runUpstream has MLIR compile and run the problems, which are linalg by now, as one program. It returns the results of each.
func runUpstream(t *testing.T, problems []*migraphxtest.Problem) [][][]byte {
	t.Helper()
	program := ir.NewModule(ir.Location{})
	var main strings.Builder
	for i, p := range problems {
		prefix := fmt.Sprintf("p%d_", i)
		for f := range p.Module.Body().Ops() {
			if f.Body() != nil {
				program.Body().Append(renamed(f.Clone(nil), prefix))
			}
		}
		writeCall(&main, p, prefix)
	}
	text := strings.TrimSuffix(asm.String(program.Op), "}\n") + `func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
` + main.String() + "  return\n}\n}\n"
	text = tinyFloat.ReplaceAllLiteralString(text, "f16")

	compiled := command(t, text, "mlir-opt-22", upstreamPipeline...)
	library := filepath.Join(strings.TrimSpace(command(t, "", "llvm-config-22", "--libdir")), "libmlir_c_runner_utils.so")
	libraries, _ := filepath.Glob(library + "*")
	if len(libraries) == 0 {
		t.Fatalf("%s is missing", library)
	}
	printed := strings.Fields(command(t, compiled, "mlir-runner-22", "-O0", "--entry-point-result=void", "--shared-libs="+libraries[0]))

	results := make([][][]byte, len(problems))
	for i, p := range problems {
		for _, out := range p.Outputs {
			flat := make([]byte, out.FlatLen()*ir.Bytes(out.Elem()))
			for j, word := range printed[:out.FlatLen()] {
				bits, err := strconv.ParseInt(word, 10, 64)
				if err != nil {
					t.Fatal(err)
				}
				ir.Store(out.Elem(), flat, j, ir.Decode(out.Elem(), uint64(bits)))
			}
			results[i], printed = append(results[i], flat), printed[out.FlatLen():]
		}
	}
	return results
}

// MLIR's LLVM lowering has no floats below 16 bits. As operands they travel as f16, which holds all values used here.
var tinyFloat = regexp.MustCompile(`f[48]E\dM\d[A-Z]*`)

func renamed(f *ir.Op, prefix string) *ir.Op {
	f.SetAttr(ir.SymbolName, ir.StringAttr(prefix+f.TextAttr(ir.SymbolName)))
	for op := range f.Walk() {
		if call, ok := ir.As[fn.Call](op); ok {
			call.SetAttr(fn.CalleeAttr, ir.Symbol(prefix+call.Callee().Path()[0]))
		}
	}
	return f
}

// writeCall writes the ops that call p's function on constants, and print the bits of each element of its results.
func writeCall(w *strings.Builder, p *migraphxtest.Problem, prefix string) {
	var args []string
	var inputs, outputs []ir.Type
	for i, in := range p.Inputs {
		flat, elem := in.Flat(), in.Flat().Elem()
		values := eval.Lazy(flat, func(j int) ir.Scalar { return ir.Load(elem, p.Args[i], j) }).Values()
		if tinyFloat.MatchString(elem.String()) {
			flat = ir.Tensor(ir.F16, flat.Len())
		}
		args, inputs = append(args, fmt.Sprintf("%%%sa%d", prefix, i)), append(inputs, flat)
		fmt.Fprintf(w, "  %s = arith.constant %v\n", args[i], ir.Dense(flat, values...))
	}
	for _, out := range p.Outputs {
		outputs = append(outputs, out.Flat())
	}
	fmt.Fprintf(w, "  %%%sr:%d = call @%[1]s%[3]s(%s) : %v\n", prefix, len(outputs), p.Name, strings.Join(args, ", "), ir.Function(inputs, outputs))
	for i, out := range p.Outputs {
		fmt.Fprintf(w, `  %%%[1]sn%[2]d = arith.constant %[3]d : index
  scf.for %%i = %%c0 to %%%[1]sn%[2]d step %%c1 {
    %%x = tensor.extract %%%[1]sr#%[2]d[%%i] : %[4]v
    %%bits = arith.bitcast %%x : %[5]v to i%[6]d
    vector.print %%bits : i%[6]d
  }
`, prefix, i, out.FlatLen(), out.Flat(), out.Flat().Elem(), ir.Bits(out.Elem()))
	}
}
