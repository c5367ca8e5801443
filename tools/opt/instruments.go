package opt

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/passes"
)

// dumper prints the IR around passes.
type dumper struct {
	*session
	module   ir.Module
	previous []byte // the op before the running pass, for --mlir-print-ir-after-change
}

func (d *dumper) beforePass(pass passes.Pass, op *ir.Op) {
	if d.before.has(pass) {
		d.dump("Before", pass, op)
	}
	if d.onlyChanged && d.after.has(pass) {
		d.previous = render(op, asm.PrintOptions{Generic: true})
	}
}

func (d *dumper) afterPass(pass passes.Pass, op *ir.Op) {
	if d.after.has(pass) && (!d.onlyChanged || !bytes.Equal(d.previous, render(op, asm.PrintOptions{Generic: true}))) {
		d.dump("After", pass, op)
	}
}

func (d *dumper) dump(when string, pass passes.Pass, op *ir.Op) {
	heading, options := fmt.Sprintf("%s %s (%s)", when, title(pass), pass.Info().Name), d.print
	if d.moduleScope {
		heading += fmt.Sprintf(" ('%s' operation", op.Name())
		if name := op.TextAttr(ir.SymbolName); name != "" {
			heading += ": " + ir.Symbol(name).String()
		}
		heading, op = heading+")", d.module.Op
	}
	options.NoAliases = options.NoAliases || op != d.module.Op
	fmt.Fprintf(d.stderr, "// -----// IR Dump %s //----- //\n%s%s\n", heading, render(op, options), ending(options))
}

// ending is the empty line that mlir-opt puts after a whole file.
func ending(options asm.PrintOptions) string {
	if options.NoAliases {
		return ""
	}
	return "\n"
}

func title(pass passes.Pass) string {
	var camel string
	for word := range strings.FieldsFuncSeq(pass.Info().Name, func(c rune) bool { return c == '-' }) {
		camel += strings.ToUpper(word[:1]) + word[1:]
	}
	return cmp.Or(pass.Info().Title, camel)
}

// stopwatch sums time by step, in the order that steps first ran.
type stopwatch struct {
	steps []string
	times []time.Duration
}

func (s *stopwatch) add(step string, took time.Duration) {
	if i := slices.Index(s.steps, step); i >= 0 {
		s.times[i] += took
	} else {
		s.steps, s.times = append(s.steps, step), append(s.times, took)
	}
}

func (s *stopwatch) print(w io.Writer) {
	var total time.Duration
	for _, took := range s.times {
		total += took
	}
	rule := "===" + strings.Repeat("-", 73) + "==="
	fmt.Fprintf(w, "%s\n%25s... Execution time report ...\n%s\n", rule, "", rule)
	fmt.Fprintf(w, "  Total Execution Time: %.4f seconds\n\n  ----Wall Time----  ----Name----\n", total.Seconds())
	row := func(step string, took time.Duration) {
		fmt.Fprintf(w, "  %8.4f (%5.1f%%)  %s\n", took.Seconds(), 100*float64(took)/float64(max(total, 1)), step)
	}
	for i, step := range s.steps {
		row(step, s.times[i])
	}
	row("Total", total)
}
