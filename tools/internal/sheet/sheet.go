// Package sheet prints timings, beside a peer's if there is one, as a table, TSV, JSON, Markdown or a chart.
package sheet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/codegen/tune"
)

// Formats lists the ways to print. The first is the default.
func Formats() []string { return []string{"table", "tsv", "json", "markdown"} }

// Sheet prints row by row, except in JSON, so that a run that is cut short keeps what it had.
type Sheet struct {
	// W keeps its own errors.
	W      io.Writer
	Format string
	Peer   []Timing

	method    string
	nameWidth int
	timesOnly bool
	rows      []row
}

// row is a measurement as it is printed. Zero stands for unknown.
type row struct {
	Name         string  `json:"name"`
	Microseconds float64 `json:"microseconds"`
	TFLOPS       float64 `json:"tflops,omitempty"`
	GBPS         float64 `json:"gbps,omitempty"`
	FloorShare   float64 `json:"share_of_floor,omitempty"`
	Peer         float64 `json:"peer_microseconds,omitempty"`
	Speedup      float64 `json:"speedup,omitempty"`
	Plan         string  `json:"plan,omitempty"`
	Verified     bool    `json:"verified"`
}

// Begin prints the head: a line on how the times were taken, and the columns, wide enough for these names.
func (out *Sheet) Begin(method string, names []string) {
	out.nameWidth = len("problem")
	for _, name := range names {
		out.nameWidth = max(out.nameWidth, len(name))
	}
	if out.method = method; out.Format == "json" {
		return
	}
	out.remark(method)
	first := "problem"
	if out.Format == "tsv" {
		first = "# problem"
	}
	out.line(first, "us", []string{"TFLOP/s", "GB/s", "of floor"}, []string{"peer us", "speed-up"}, "plan")
	if out.Format == "markdown" {
		out.line("---", "--:", []string{"--:", "--:", "--:"}, []string{"--:", "--:"}, "---")
	}
}

// remark prints a line that is no row.
func (out *Sheet) remark(text string) {
	if out.Format != "markdown" {
		fmt.Fprintf(out.W, "# %s\n", text)
	} else if len(out.rows) == 0 {
		fmt.Fprintf(out.W, "%s\n\n", markdownText.Replace(text))
	} else {
		fmt.Fprintf(out.W, "\n%s\n", markdownText.Replace(text))
	}
}

var markdownText = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "`", "\\`", "<", `\<`, "[", `\[`, "&", `\&`)

const notVerified = " (not verified)"

// savedRow recovers what it can from a row of a TSV file: all of it, if this tool wrote the file.
func savedRow(t Timing) row {
	r := row{Name: t.Name, Microseconds: t.Microseconds}
	if len(t.rest) != 4 && len(t.rest) != 6 {
		return r
	}
	number := func(field string) float64 {
		x, _ := strconv.ParseFloat(strings.TrimSuffix(field, "%"), 64) // "-" is 0, for unknown
		if math.IsNaN(x - x) {
			return 0 // which JSON could not hold
		}
		return x
	}
	plan, unverified := strings.CutSuffix(t.rest[len(t.rest)-1], notVerified)
	r.TFLOPS, r.GBPS, r.FloorShare, r.Plan, r.Verified = number(t.rest[0]), number(t.rest[1]), number(t.rest[2])/100, plan, !unverified
	return r
}

// Saved prints the head and the rows of times that were read from a file.
func (out *Sheet) Saved(file string, timings []Timing) {
	var names []string
	for _, t := range timings {
		names = append(names, t.Name)
	}
	out.timesOnly = !slices.ContainsFunc(timings, func(t Timing) bool { return savedRow(t).Plan != "" })
	out.Begin("times from "+file, names)
	for _, t := range timings {
		out.addRow(savedRow(t))
	}
}

// Add prints a row.
func (out *Sheet) Add(name string, o tune.Outcome) {
	out.addRow(row{
		Name: name, Microseconds: o.Microseconds, TFLOPS: o.FLOPs / o.Microseconds / 1e6, GBPS: o.Bytes / o.Microseconds / 1e3,
		FloorShare: o.Floor / o.Microseconds, Plan: o.Plan, Verified: o.Verified,
	})
}

// Rows returns the number of rows so far.
func (out *Sheet) Rows() int { return len(out.rows) }

func (out *Sheet) addRow(r row) {
	for _, ratio := range compare([]Timing{{Name: r.Name, Microseconds: r.Microseconds}}, out.Peer) {
		r.Peer, r.Speedup = ratio.Peer, ratio.speedup()
	}
	if out.rows = append(out.rows, r); out.Format == "json" {
		return
	}
	plan := cmp.Or(r.Plan, "-")
	if !r.Verified {
		plan += notVerified
	}
	out.line(r.Name, Known("%.2f", r.Microseconds),
		[]string{Known("%.3f", r.TFLOPS), Known("%.1f", r.GBPS), Known("%.0f%%", 100*r.FloorShare)},
		[]string{Known("%.2f", r.Peer), Known("%.2fx", r.Speedup)}, plan)
}

// Known formats x, or gives a dash for zero, which stands for unknown.
func Known(format string, x float64) string {
	if x == 0 {
		return "-"
	}
	return fmt.Sprintf(format, x)
}

func (out *Sheet) line(name, time string, rates, ratios []string, plan string) {
	last := []string{plan}
	if out.timesOnly {
		rates, last = nil, nil
	}
	if out.Peer == nil {
		ratios = nil
	}
	numbers := slices.Concat([]string{time}, rates, ratios)
	switch fields := slices.Concat([]string{name}, numbers, last); out.Format {
	case "tsv":
		fmt.Fprintf(out.W, "%s\n", strings.Join(fields, "\t"))
		return
	case "markdown":
		for i, field := range fields {
			fields[i] = markdownText.Replace(field)
		}
		fmt.Fprintf(out.W, "| %s |\n", strings.Join(fields, " | "))
		return
	}
	for i, number := range numbers {
		numbers[i] = fmt.Sprintf("%9s", number)
	}
	fmt.Fprintf(out.W, "%s\n", strings.Join(slices.Concat([]string{fmt.Sprintf("%-*s", out.nameWidth, name)}, numbers, last), "  "))
}

func (out *Sheet) ratios() ratios {
	ours := make([]Timing, len(out.rows))
	for i, r := range out.rows {
		ours[i] = Timing{Name: r.Name, Microseconds: r.Microseconds}
	}
	return compare(ours, out.Peer)
}

// Finish prints what needs all the rows, and returns how many of them the peer has timed too.
func (out *Sheet) Finish() int {
	paired, mean, means, words := out.ratios(), 0.0, map[string]float64{}, []string{}
	for _, family := range paired.families() {
		mean, means[family[0].family()] = paired.mean(), family.mean()
		words = append(words, fmt.Sprintf("%s %.2fx", family[0].family(), family.mean()))
	}
	if out.Format == "json" {
		encoder := json.NewEncoder(out.W)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(struct {
			Device   string             `json:"device"`
			Problems []row              `json:"problems"`
			Families map[string]float64 `json:"family_speedups,omitempty"`
			Mean     float64            `json:"mean_speedup,omitempty"`
		}{out.method, out.rows, means, mean})
	} else if len(paired) > 0 {
		worst := slices.MinFunc(paired, func(a, b ratio) int { return cmp.Compare(a.speedup(), b.speedup()) })
		out.remark(strings.Join(words, ", "))
		out.remark(fmt.Sprintf("geometric mean %.2fx over %d; worst %.2fx (%s)", mean, len(paired), worst.speedup(), worst.Name))
	}
	return len(paired)
}
