package sheet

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
	rest         []string // the row's other fields
}

// family returns the part of the name before its first slash.
func (t Timing) family() string {
	family, _, _ := strings.Cut(t.Name, "/")
	return family
}

// ReadTimings reads rows that begin with a name, a tab and microseconds. Lines that begin with # are comments.
func ReadTimings(src *ir.Source) ([]Timing, error) {
	var timings []Timing
	for i, line := range strings.Split(strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(src.Text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || strings.HasPrefix(line, `"# `) {
			continue
		}
		at, fields := ir.Location{Source: src, Line: int32(i + 1), Col: 1}, strings.Split(line, "\t")
		if len(fields) < 2 {
			return nil, at.Errorf("a row must begin with a name, a tab and microseconds, but this one has no tab")
		}
		for i, field := range fields {
			fields[i] = strings.TrimSpace(field)
			if bare := strings.Trim(fields[i], `"`); !strings.HasPrefix(bare, "#") { // a spreadsheet may quote every field
				fields[i] = bare
			}
		}
		time, err := strconv.ParseFloat(fields[1], 64)
		if err != nil || !(time > 0) || math.IsInf(time, 0) {
			return nil, at.Errorf("the time is %q, but must be a positive number of microseconds, such as 1234.5", fields[1])
		}
		timings = append(timings, Timing{fields[0], time, fields[2:]})
	}
	if len(timings) == 0 {
		return nil, fmt.Errorf("%s holds no times", src.Name)
	}
	return timings, nil
}

// ratio sets one of our times beside a peer's.
type ratio struct {
	Timing
	Peer float64 // microseconds
}

// speedup returns how many times faster than the peer we are.
func (r ratio) speedup() float64 { return r.Peer / r.Microseconds }

// ratios is a list of problems that both sides have timed.
type ratios []ratio

// compare pairs our times with the peer's by name, in our order. Of the peer's repeats, the last counts.
func compare(ours, peer []Timing) ratios {
	theirs := map[string]float64{}
	for _, t := range peer {
		theirs[t.Name] = t.Microseconds
	}
	var paired ratios
	for _, t := range ours {
		if time, ok := theirs[t.Name]; ok {
			paired = append(paired, ratio{t, time})
		}
	}
	return paired
}

// mean returns the geometric mean of the speed-ups.
func (rs ratios) mean() float64 {
	sum := 0.0
	for _, r := range rs {
		sum += math.Log(r.speedup())
	}
	return math.Exp(sum / float64(len(rs)))
}

// families groups the ratios by family, in order of first appearance.
func (rs ratios) families() []ratios {
	var families []ratios
	place := map[string]int{}
	for _, r := range rs {
		if _, ok := place[r.family()]; !ok {
			place[r.family()], families = len(families), append(families, nil)
		}
		families[place[r.family()]] = append(families[place[r.family()]], r)
	}
	return families
}
