package bench

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

// Timing is a named time: the start of a row of anybody's TSV.
type Timing struct {
	Name         string
	Microseconds float64
	// Rest holds the row's other fields, if it was read from a file.
	Rest []string
}

// Family returns the part of the name before its first slash.
func (t Timing) Family() string {
	family, _, _ := strings.Cut(t.Name, "/")
	return family
}

// ReadTimings reads rows that begin with a name, a tab and microseconds. Lines that begin with # are comments.
func ReadTimings(src *ir.Source) ([]Timing, error) {
	var timings []Timing
	for i, line := range strings.Split(strings.TrimPrefix(src.Text, "\uFEFF"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, rest, _ := strings.Cut(line, "\t")
		fields := strings.Split(rest, "\t")
		time, err := strconv.ParseFloat(strings.TrimSpace(fields[0]), 64)
		if err != nil || !(time > 0) || math.IsInf(time, 0) {
			return nil, ir.Location{Source: src, Line: int32(i + 1), Col: 1}.Errorf("a row must begin with a name, a tab and a positive number of microseconds")
		}
		timings = append(timings, Timing{name, time, fields[1:]})
	}
	if len(timings) == 0 {
		return nil, fmt.Errorf("%s holds no times", src.Name)
	}
	return timings, nil
}

// Ratio sets one of our times beside a peer's.
type Ratio struct {
	Timing
	Peer float64 // microseconds
}

// Speedup returns how many times faster than the peer we are.
func (r Ratio) Speedup() float64 { return r.Peer / r.Microseconds }

// Ratios is a list of problems that both sides have timed.
type Ratios []Ratio

// Compare pairs our times with the peer's by name, in our order. Of the peer's repeats, the last counts.
func Compare(ours, peer []Timing) Ratios {
	theirs := map[string]float64{}
	for _, t := range peer {
		theirs[t.Name] = t.Microseconds
	}
	var ratios Ratios
	for _, t := range ours {
		if time, ok := theirs[t.Name]; ok {
			ratios = append(ratios, Ratio{t, time})
		}
	}
	return ratios
}

// Mean returns the geometric mean of the speed-ups.
func (rs Ratios) Mean() float64 {
	sum := 0.0
	for _, r := range rs {
		sum += math.Log(r.Speedup())
	}
	return math.Exp(sum / float64(len(rs)))
}

// Families groups the ratios by family, in order of first appearance.
func (rs Ratios) Families() []Ratios {
	var families []Ratios
	place := map[string]int{}
	for _, r := range rs {
		if _, ok := place[r.Family()]; !ok {
			place[r.Family()], families = len(families), append(families, nil)
		}
		families[place[r.Family()]] = append(families[place[r.Family()]], r)
	}
	return families
}
