package lowering

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/toloops"
)

var operandList = regexp.MustCompile(`(?:ins|outs)\(([^:]*) : ([^)]*)\)`)

// asFunction wraps the example of a linalg op in a function that takes its operands.
func asFunction(example string) string {
	var args []string
	var result string
	for _, list := range operandList.FindAllStringSubmatch(example, -1) {
		types := strings.Split(list[2], ", ")
		for i, name := range strings.Split(list[1], ", ") {
			args, result = append(args, name+": "+types[i]), types[i]
		}
	}
	return fmt.Sprintf("func.func @f(%s) -> %s {\n%s\nreturn %%r : %[2]s\n}\n", strings.Join(args, ", "), result, example)
}

// Each named op must stand for the very maps and payload that it does in MLIR.
func TestNamedOpsMeanWhatTheyDoInMLIR(t *testing.T) {
	t.Parallel()
	var names, printed, ours []string
	for _, def := range linalg.Dialect.Ops {
		if _, named := def.View(nil).(linalg.Named); !named {
			continue
		}
		m := parseText(t, def.Name, asFunction(def.Example))
		if slices.Contains(def.Properties, "strides") {
			dilate(m.Body().First().Body().First())
		}
		names, printed = append(names, def.Name), append(printed, asm.String(m.Op))
		if err := (toloops.Generalize{}).Run(t.Context(), m.Op); err != nil {
			t.Fatal(err)
		}
		ours = append(ours, asm.String(m.Op))
	}
	ours, theirs := mlirOpt(t, ours, "--canonicalize"), mlirOpt(t, printed, "--linalg-generalize-named-ops", "--canonicalize")
	for i, name := range names {
		if diff := cmp.Diff(theirs[i], ours[i]); diff != "" {
			t.Errorf("%s (-MLIR +convir):\n%s", name, diff)
		}
	}
}

// Our verifier holds a named op to its implied payload, so it reads MLIR's generic form only where the two agree.
func TestNamedPayloadsAreThoseOfMLIR(t *testing.T) {
	t.Parallel()
	var texts []string
	sums := regexp.MustCompile(`\.(add|mul|matmul|conv_2d|pooling_\w+_sum)$`)
	for _, def := range linalg.Dialect.Ops {
		if _, named := def.View(nil).(linalg.Named); !named {
			continue
		}
		text := asFunction(def.Example)
		texts = append(texts, text)
		if sums.MatchString(def.Name) {
			texts = append(texts, strings.ReplaceAll(text, "f32", "i32"), strings.ReplaceAll(text, "f32", "i1"))
		}
	}
	for _, generic := range mlirOpt(t, texts, "--mlir-print-op-generic") {
		parseText(t, "generic.mlir", generic)
	}
}

// dilate gives each of op's windows a stride and a dilation of its own, and its image the room for them.
func dilate(op *ir.Op) {
	nest, _ := ir.As[linalg.Structured](op)
	image := op.Operand(0)
	shape := ir.ShapeOf(image.Type())
	var strides, dilations []ir.Scalar
	for d, subscript := range nest.Maps()[0].Results() {
		if _, plain := subscript.AsDim(); !plain {
			shape[d] *= 10
			strides, dilations = append(strides, ir.Scalar(2+len(strides))), append(dilations, ir.Scalar(5+len(strides)))
		}
	}
	op.SetAttr("strides", ir.Dense(ir.Tensor(ir.I64, len(strides)), strides...))
	op.SetAttr("dilations", ir.Dense(ir.Tensor(ir.I64, len(strides)), dilations...))
	image.SetType(ir.Tensor(ir.ElemOf(image.Type()), shape...))
	f := fn.Func{Op: op.Parent()}
	f.SetType(ir.Function(ir.TypesOf(f.Body().Args()), f.Type().Results()))
}
