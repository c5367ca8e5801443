package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/internal/cmdline"
	"github.com/convir/convir/tools/internal/sheet"
)

func benchmark(ctx context.Context, c *console, args []string) error {
	all := c.flags("[PROBLEM]... [--device D] [--tune] [--format FORMAT] [--peer PEER.tsv [--chart OUT.svg]]\n"+
		"       "+c.tool+" OURS.tsv --peer PEER.tsv [--chart OUT.svg]    compares saved times, with no device",
		"layers.txt --only ^dense/", "layers.txt --tune --format tsv > ours.tsv", "ours.tsv --peer cudnn.tsv --format markdown --chart speed.svg")
	var (
		t      timingFlags
		flags  = all.section("Output")
		format = choice(flags, "format", "print in this `format`: %s", sheet.Formats()...)
		peer   = flags.String("peer", "", "add ratios to the times in this TSV `file` of names and microseconds")
		chart  = flags.String("chart", "", "draw the ratios in this SVG `file`")
		title  = flags.String("title", "", "the `text` above the chart")
		tuning = flags.Bool("tune", false, "tune each problem first, as every flag under "+tuningSection+" implies")
	)
	err := t.parse(c, all, args)
	if err != nil {
		return err
	}
	saved := len(t.files) == 1 && strings.EqualFold(filepath.Ext(t.files[0]), ".tsv")
	if *peer == "" && (*chart != "" || saved) {
		return cmdline.Usagef("a chart, or a file of saved times, needs --peer")
	}
	out := &sheet.Sheet{W: c.stdout, Format: *format}
	if *peer != "" {
		if out.Peer, err = readTimings(c, *peer); err != nil {
			return err
		}
	}
	if saved {
		err = t.fromSaved(c, out)
	} else {
		err = t.fromDevice(ctx, c, out, *tuning || all.given(tuningSection))
	}
	if out.Rows() == 0 || ctx.Err() != nil {
		return err
	}
	if out.Finish() == 0 && *peer != "" {
		return errors.Join(err, fmt.Errorf("%s names none of these problems", *peer))
	}
	if *chart == "" {
		return err
	}
	svg := out.Chart(cmp.Or(*title, "Speed-up over "+strings.TrimSuffix(filepath.Base(*peer), ".tsv")))
	return errors.Join(err, cmdline.WriteOutput(*chart, c.stdout, func(w io.Writer) error {
		_, err := io.WriteString(w, svg)
		return err
	}))
}

func readTimings(c *console, path string) ([]sheet.Timing, error) {
	name, text, err := cmdline.ReadText(path, c.stdin)
	if err != nil {
		return nil, err
	}
	return sheet.ReadTimings(&ir.Source{Name: name, Text: string(text)})
}

func (t *timingFlags) fromDevice(ctx context.Context, c *console, out *sheet.Sheet, tuning bool) error {
	s, err := t.open(ctx, c, tuning)
	if err != nil {
		return err
	}
	defer s.close()
	out.Begin(s.method(), s.names())
	return cmp.Or(s.measure(ctx, len(s.problems), out.Add), s.verdict())
}

func (t *timingFlags) fromSaved(c *console, out *sheet.Sheet) error {
	ours, err := readTimings(c, t.files[0])
	ours = slices.DeleteFunc(ours, func(timing sheet.Timing) bool { return t.only != nil && !t.only.MatchString(timing.Name) })
	if len(ours) == 0 {
		return cmp.Or(err, fmt.Errorf("no saved time has a name that matches '%v'", t.only))
	}
	out.Saved(oneField(t.files[0]), ours)
	return nil
}
