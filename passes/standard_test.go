package passes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
	"github.com/convir/convir/passes"
)

// author writes random functions of integer arithmetic, loops, branches and one cell of memory.
type author struct {
	*rand.Rand
	strings.Builder
	named int
}

func (a *author) function() string {
	a.WriteString(`func.func @f(%x: index, %y: index) -> (index, index) {
		%c0 = arith.constant 0 : index
		%c1 = arith.constant 1 : index
		%c3 = arith.constant 3 : index
		%cell = memref.alloc() : memref<index>
		memref.store %x, %cell[] : memref<index>
	`)
	last := a.block([]string{"%x", "%y", "%c0", "%c1", "%c3"}, 2)
	return a.String() + "%kept = memref.load %cell[] : memref<index>\nreturn %kept, " + last + " : index, index\n}"
}

// block returns the last value that it defined.
func (a *author) block(visible []string, depth int) string {
	visible = slices.Clone(visible)
	pick := func(from []string) string { return from[a.IntN(len(from))] }
	for range 2 + a.IntN(5) {
		a.named++
		v, x, y := fmt.Sprintf("%%v%d", a.named), pick(visible), pick(visible)
		switch kind := a.IntN(8); {
		case kind == 0 && depth > 0:
			fmt.Fprintf(a, "%s = scf.for %[1]s_i = %%c0 to %s step %%c1 iter_args(%[1]s_sum = %[3]s) -> index {\n", v, pick([]string{"%c0", "%c3", "%y"}), x)
			fmt.Fprintf(a, "scf.yield %s : index\n}\n", a.block(append(visible, v+"_i", v+"_sum"), depth-1))
		case kind == 1 && depth > 0:
			fmt.Fprintf(a, "%s_c = arith.cmpi slt, %s, %s : index\n%[1]s = scf.if %[1]s_c -> index {\n", v, x, y)
			fmt.Fprintf(a, "scf.yield %s : index\n} else {\n", a.block(visible, depth-1))
			fmt.Fprintf(a, "scf.yield %s : index\n}\n", a.block(visible, depth-1))
		case kind == 2:
			fmt.Fprintf(a, "%s = memref.load %%cell[] : memref<index>\nmemref.store %s, %%cell[] : memref<index>\n", v, x)
		default:
			fmt.Fprintf(a, "%s = arith.%s %s, %s : index\n", v, pick([]string{"addi", "subi", "muli", "xori", "minsi"}), x, y)
		}
		visible = append(visible, v)
	}
	return visible[len(visible)-1]
}

func results(t *testing.T, module *ir.Op) (all []eval.Value) {
	t.Helper()
	for y := range int64(3) {
		values, err := eval.Call(t.Context(), module.Body().First(), eval.Value{Scalar: ir.IntScalar(7 - 5*y)}, eval.Value{Scalar: ir.IntScalar(y)})
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, values...)
	}
	return all
}

func TestStandardPassesKeepWhatAFunctionComputes(t *testing.T) {
	for _, pass := range passes.Standard(dialects.All()) {
		changed := 0
		for seed := range uint64(100) {
			text := (&author{Rand: rand.New(rand.NewPCG(seed, 0))}).function()
			before, after := parse(t, text), parse(t, text)
			if err := (passes.Pipeline{pass}).Run(t.Context(), after); err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			if !slices.Equal(results(t, before), results(t, after)) {
				t.Fatalf("%s changes the results of\n%s\nwhich becomes\n%s", pass.Info().Name, asm.String(before), asm.String(after))
			}
			if asm.String(before) != asm.String(after) {
				changed++
			}
		}
		if changed < 10 {
			t.Errorf("%s changed only %d functions", pass.Info().Name, changed)
		}
	}
}
