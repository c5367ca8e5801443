package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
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
	out.printf("# %s\n", method)
	first := "problem"
	if out.format == "tsv" {
		first = "# problem"
	}
	out.line(first, "us", []string{"TFLOP/s", "GB/s", "of floor"}, []string{"peer us", "speed-up"}, "plan")
}

func (out *sheet) add(m bench.Measurement) {
	r := row{Name: m.Name, Microseconds: m.Microseconds, TFLOPS: m.TFLOPS(), GBPS: m.GBPS(), FloorShare: m.Floor / m.Microseconds, Plan: m.Plan, Verified: m.Verified}
	for _, ratio := range bench.Compare([]bench.Timing{m.Timing}, out.peer) {
		r.Peer, r.Speedup = ratio.Peer, ratio.Speedup()
	}
	if out.rows = append(out.rows, r); out.format == "json" {
		return
	}
	plan := cmp.Or(r.Plan, "-")
	if !r.Verified {
		plan += " (not verified)"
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
	if out.format == "tsv" {
		out.printf("%s\n", strings.Join(slices.Concat([]string{name}, numbers, last), "\t"))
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
		out.printf("# %s\n# geometric mean %.2fx over %d; worst %.2fx (%s)\n", strings.Join(words, "  "), mean, len(ratios), worst.Speedup(), worst.Name)
	}
	return ratios
}
