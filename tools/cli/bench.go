package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/bench"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/internal/cmdline"
)

func benchmark(ctx context.Context, c *console, args []string) error {
	var (
		flags  = flag.NewFlagSet(c.tool, flag.ContinueOnError)
		t      timingFlags
		tuning = flags.Bool("tune", false, "tune each problem first")
		format = choice(flags, "format", "print as %s", "table", "tsv", "json", "markdown")
		peer   = flags.String("peer", "", "add ratios to the times in this TSV `file` of names and microseconds")
		chart  = flags.String("chart", "", "draw the ratios in this SVG `file`")
		title  = flags.String("title", "", "the chart's `title`")
	)
	synopsis := "[PROBLEM]... [--device D] [--tune] [--format FORMAT] [--peer PEER.tsv [--chart OUT.svg]]\n" +
		"       " + c.tool + " OURS.tsv --peer PEER.tsv [--chart OUT.svg]    compares saved times, with no device"
	err := t.parse(c, flags, synopsis, args)
	if err != nil {
		return err
	}
	saved := len(t.files) == 1 && filepath.Ext(t.files[0]) == ".tsv"
	if *peer == "" && (*chart != "" || saved) {
		return cmdline.Usagef("a chart, or a file of saved times, needs --peer")
	}
	out := &sheet{console: c, format: *format}
	if *peer != "" {
		if out.peer, err = readTimings(c, *peer); err != nil {
			return err
		}
	}
	if saved {
		err = out.fromSaved(&t)
	} else {
		err = out.fromDevice(ctx, &t, *tuning || t.schedule != nil)
	}
	if len(out.rows) == 0 || ctx.Err() != nil {
		return err
	}
	ratios := out.finish()
	if *peer != "" && len(ratios) == 0 {
		return errors.Join(err, fmt.Errorf("%s names none of these problems", *peer))
	}
	if *chart == "" {
		return err
	}
	svg := ratios.Chart(cmp.Or(*title, "Speed-up over "+strings.TrimSuffix(filepath.Base(*peer), ".tsv")))
	return errors.Join(err, cmdline.WriteOutput(*chart, c.stdout, func(w io.Writer) error {
		_, err := io.WriteString(w, svg)
		return err
	}))
}

func readTimings(c *console, path string) ([]bench.Timing, error) {
	name, text, err := cmdline.ReadText(path, c.stdin)
	if err != nil {
		return nil, err
	}
	return bench.ReadTimings(&ir.Source{Name: name, Text: string(text)})
}

func (out *sheet) fromDevice(ctx context.Context, t *timingFlags, tuning bool) error {
	s, err := t.open(ctx, out.console, tuning)
	if err != nil {
		return err
	}
	defer s.close()
	out.begin(s.method(), s.nameWidth())
	return s.each(ctx, func(o tune.Outcome) { out.add(o.Measurement) })
}

func (out *sheet) fromSaved(t *timingFlags) error {
	ours, err := readTimings(out.console, t.files[0])
	ours = slices.DeleteFunc(ours, func(timing bench.Timing) bool { return t.only != nil && !t.only.MatchString(timing.Name) })
	if len(ours) == 0 {
		return cmp.Or(err, fmt.Errorf("no saved time has a name that matches '%v'", t.only))
	}
	longest := slices.MaxFunc(ours, func(a, b bench.Timing) int { return len(a.Name) - len(b.Name) })
	out.timesOnly = !slices.ContainsFunc(ours, func(timing bench.Timing) bool { return savedRow(timing).Plan != "" })
	out.begin("times from "+oneField(t.files[0]), max(len(longest.Name), len("problem")))
	for _, timing := range ours {
		out.addRow(savedRow(timing))
	}
	return nil
}
