package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/codegen/bench"
)

// sheet prints measurements. Tables and TSV go row by row, so that a run that is cut short keeps what it had.
type sheet struct {
	*console
	format    string
	peer      []bench.Timing
	timesOnly bool

	method    string
	nameWidth int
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

func (out *sheet) begin(method string, nameWidth int) {
	if out.method, out.nameWidth = method, nameWidth; out.format == "json" {
		return
	}
	out.remark(method)
	first := "problem"
	if out.format == "tsv" {
		first = "# problem"
	}
	out.line(first, "us", []string{"TFLOP/s", "GB/s", "of floor"}, []string{"peer us", "speed-up"}, "plan")
	if out.format == "markdown" {
		out.line("---", "--:", []string{"--:", "--:", "--:"}, []string{"--:", "--:"}, "---")
	}
}

// remark prints a line that is no row.
func (out *sheet) remark(text string) {
	if out.format != "markdown" {
		out.printf("# %s\n", text)
	} else if len(out.rows) == 0 {
		out.printf("%s\n\n", markdownText.Replace(text))
	} else {
		out.printf("\n%s\n", markdownText.Replace(text))
	}
}

var markdownText = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "`", "\\`", "<", `\<`, "[", `\[`, "&", `\&`)

const notVerified = " (not verified)"

// savedRow recovers what it can from a row of a TSV file: all of it, if this tool wrote the file.
func savedRow(t bench.Timing) row {
	r := row{Name: t.Name, Microseconds: t.Microseconds}
	if len(t.Rest) != 4 && len(t.Rest) != 6 {
		return r
	}
	number := func(field string) float64 {
		x, _ := strconv.ParseFloat(strings.TrimSuffix(field, "%"), 64) // "-" is 0, for unknown
		return x
	}
	plan, unverified := strings.CutSuffix(t.Rest[len(t.Rest)-1], notVerified)
	r.TFLOPS, r.GBPS, r.FloorShare, r.Plan, r.Verified = number(t.Rest[0]), number(t.Rest[1]), number(t.Rest[2])/100, plan, !unverified
	return r
}

func (out *sheet) add(m bench.Measurement) {
	out.addRow(row{Name: m.Name, Microseconds: m.Microseconds, TFLOPS: m.TFLOPS(), GBPS: m.GBPS(), FloorShare: m.Floor / m.Microseconds, Plan: m.Plan, Verified: m.Verified})
}

func (out *sheet) addRow(r row) {
	for _, ratio := range bench.Compare([]bench.Timing{{Name: r.Name, Microseconds: r.Microseconds}}, out.peer) {
		r.Peer, r.Speedup = ratio.Peer, ratio.Speedup()
	}
	if out.rows = append(out.rows, r); out.format == "json" {
		return
	}
	plan := cmp.Or(r.Plan, "-")
	if !r.Verified {
		plan += notVerified
	}
	out.line(r.Name, known("%.2f", r.Microseconds),
		[]string{known("%.3f", r.TFLOPS), known("%.1f", r.GBPS), known("%.0f%%", 100*r.FloorShare)},
		[]string{known("%.2f", r.Peer), known("%.2fx", r.Speedup)}, plan)
}

func known(format string, x float64) string {
	if x == 0 {
		return "-"
	}
	return fmt.Sprintf(format, x)
}

func (out *sheet) line(name, time string, rates, ratios []string, plan string) {
	last := []string{plan}
	if out.timesOnly {
		rates, last = nil, nil
	}
	if out.peer == nil {
		ratios = nil
	}
	numbers := slices.Concat([]string{time}, rates, ratios)
	switch fields := slices.Concat([]string{name}, numbers, last); out.format {
	case "tsv":
		out.printf("%s\n", strings.Join(fields, "\t"))
		return
	case "markdown":
		for i, field := range fields {
			fields[i] = markdownText.Replace(field)
		}
		out.printf("| %s |\n", strings.Join(fields, " | "))
		return
	}
	for i, number := range numbers {
		numbers[i] = fmt.Sprintf("%9s", number)
	}
	out.printf("%s\n", strings.Join(slices.Concat([]string{fmt.Sprintf("%-*s", out.nameWidth, name)}, numbers, last), "  "))
}

// finish prints what needs all the rows, and returns the ratios to the peer.
func (out *sheet) finish() bench.Ratios {
	ours := make([]bench.Timing, len(out.rows))
	for i, r := range out.rows {
		ours[i] = bench.Timing{Name: r.Name, Microseconds: r.Microseconds}
	}
	ratios, means, words := bench.Compare(ours, out.peer), map[string]float64{}, []string{}
	for _, family := range ratios.Families() {
		means[family[0].Family()] = family.Mean()
		words = append(words, fmt.Sprintf("%s %.2fx", family[0].Family(), family.Mean()))
	}
	mean := 0.0
	if len(ratios) > 0 {
		mean = ratios.Mean()
	}
	if out.format == "json" {
		encoder := json.NewEncoder(out.stdout)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(struct { // stdout keeps its error
			Device   string             `json:"device"`
			Problems []row              `json:"problems"`
			Families map[string]float64 `json:"family_speedups,omitempty"`
			Mean     float64            `json:"mean_speedup,omitempty"`
		}{out.method, out.rows, means, mean})
	} else if len(ratios) > 0 {
		worst := slices.MinFunc(ratios, func(a, b bench.Ratio) int { return cmp.Compare(a.Speedup(), b.Speedup()) })
		out.remark(strings.Join(words, ", "))
		out.remark(fmt.Sprintf("geometric mean %.2fx over %d; worst %.2fx (%s)", mean, len(ratios), worst.Speedup(), worst.Name))
	}
	return ratios
}
