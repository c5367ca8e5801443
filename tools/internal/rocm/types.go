package rocm

import (
	"cmp"
	"flag"
	"strings"

	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/tools/internal/cmdline"
)

// typeFlags name the element types. For a gemm the filter is A, the input B and the output C.
type typeFlags struct{ both, filter, input, output, softmax, float8 string }

func (t *typeFlags) register(flags *flag.FlagSet) {
	flags.StringVar(&t.both, "t", "f32", "the element `type`: f32, f16, bf16, i8, fp8, bf8, an MLIR name, or FILTER_INPUT")
	flags.StringVar(&t.filter, "fil_dtype", "", "the `type` of the filter, or of A")
	flags.StringVar(&t.input, "in_dtype", "", "the `type` of the input, or of B")
	flags.StringVar(&t.output, "out_dtype", "", "the `type` of the output, or of C")
	flags.StringVar(&t.softmax, "softmax_dtype", "f32", "the `type` of attention's scores")
	flags.StringVar(&t.float8, "force-f8-types", "arch", "the `encoding` that fp8 and bf8 mean: arch, ocp or fnuz")
	alias(flags, "t", "dtype")
	alias(flags, "fil_dtype", "tf", "ta")
	alias(flags, "in_dtype", "ti", "tb")
	alias(flags, "out_dtype", "to", "tc", "out_datatype")
}

// elemTypes are what typeFlags come to.
type elemTypes struct{ filter, input, output, softmax ir.Type }

func (t typeFlags) resolve(chip target.Target) (elemTypes, error) {
	err := oneOf("force-f8-types", t.float8, "arch", "ocp", "fnuz", "nanoo")
	named := func(name string) ir.Type {
		elem := t.named(name, chip)
		if elem == nil {
			err = cmp.Or(err, cmdline.Usagef("%q is not an element type; try f32, f16, bf16, i8, i32, fp8 or bf8", name))
			return ir.F32
		}
		return elem
	}
	filter, input, _ := strings.Cut(t.both, "_")
	e := elemTypes{filter: named(cmp.Or(t.filter, filter)), input: named(cmp.Or(t.input, input, filter)), softmax: named(t.softmax)}
	e.output = problem.ResultType(e.input)
	if t.output != "" {
		e.output = named(t.output)
	} else if e.output != problem.ResultType(e.filter) {
		err = cmp.Or(err, cmdline.Usagef("operands of %v and %v need --out_dtype", e.filter, e.input))
	}
	return e, err
}

// named returns the type of that name, or nil.
func (t typeFlags) named(name string, chip target.Target) ir.Type {
	float8 := func(ocp, fnuz ir.Type) ir.Type {
		switch t.float8 {
		case "arch":
			return problem.Float8For(chip, ocp)
		case "ocp":
			return ocp
		}
		return fnuz
	}
	if elem, ok := ir.FloatTypeNamed(name); ok {
		return elem
	}
	return map[string]ir.Type{
		"i8": ir.I8, "i32": ir.I32, "fp8": float8(ir.F8E4M3FN, ir.F8E4M3FNUZ), "bf8": float8(ir.F8E5M2, ir.F8E5M2FNUZ),
	}[name]
}
