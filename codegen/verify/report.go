package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// Thresholds select rocMLIR's three tests in place of the tolerance for each element. They apply to
// float results as soon as one is set; the others then have rocMLIR's defaults.
type Thresholds struct {
	RMS *float64 // of the differences, over the largest magnitude
	Abs *float64 // of any difference; setting it also exempts smaller differences from Rel
	Rel *float64 // of any difference over its reference
}

func (t Thresholds) apply(elem ir.Type) bool { return t != Thresholds{} && ir.IsFloat(elem) }

func isHalf(elem ir.Type) bool { return elem == ir.F16 || elem == ir.BF16 }

// sparesRounding reports whether the relative test passes over elements that are within their tolerance. Scripts give one
// limit for all types, since rocMLIR ignores it for 16 bits, where a single rounding would exceed it.
func (t Thresholds) sparesRounding(elem ir.Type) bool { return t.Rel != nil && isHalf(elem) }

func (t Thresholds) limits(elem ir.Type) (rms, abs, rel float64) {
	rms, abs, rel = 3e-5, 100, 1e-6
	if isHalf(elem) {
		rms, rel = 1e-3, 100
	}
	if t.RMS != nil {
		rms = cmp.Or(*t.RMS, rms)
	}
	return rms, *cmp.Or(t.Abs, &abs), *cmp.Or(t.Rel, &rel)
}

// Element is one element of a result, beside its reference.
type Element struct {
	Index     []int
	Got, Want float64
	// Low and High are the tolerance. They are worked out only where Got differs from Want and the verdict depends on them.
	Low, High float64
	Unwritten bool

	tolerated bool // Got lies from Low to High
}

func (e Element) abs() float64 {
	const largestHalf = 65504
	switch {
	case e.Got == e.Want || math.IsNaN(e.Got) && math.IsNaN(e.Want):
		return 0
	case math.IsInf(e.Want, 0): // as rocMLIR does
		return math.Abs(e.Got - math.Copysign(largestHalf, e.Want))
	}
	return math.Abs(e.Got - e.Want)
}

func (e Element) rel() float64 {
	if e.Want == 0 || e.abs() == 0 {
		return 0
	}
	return e.abs() / min(max(math.Abs(e.Want), 1e-8), math.MaxFloat32)
}

func (e Element) String() string {
	index := strings.ReplaceAll(fmt.Sprint(e.Index), " ", ", ")
	if e.Unwritten {
		return fmt.Sprintf("%s: never written, want %.9g", index, e.Want)
	}
	s := fmt.Sprintf("%s: got %.9g, want %.9g, abs %.3g, rel %.3g", index, e.Got, e.Want, e.abs(), e.rel())
	if e.Low != e.High {
		s += fmt.Sprintf(", allowed %.9g to %.9g", e.Low, e.High)
	}
	return s
}

// The histogram's classes: equal, each decade of relative difference up to 1, above 1, and a reference of zero.
var classNames = [...]string{"0", "<= 1e-6", "<= 1e-5", "<= 1e-4", "<= 1e-3", "<= 1e-2", "<= 1e-1", "<= 1", "> 1 or NaN", "want 0"}

func (e Element) class() int {
	switch {
	case e.abs() == 0:
		return 0
	case e.Want == 0:
		return len(classNames) - 1
	}
	class := 1
	for class < len(classNames)-2 && !(e.rel() <= math.Pow10(class-7)) {
		class++
	}
	return class
}

// Result is the verdict on one result of a function.
type Result struct {
	// Passed holds the RMS, absolute and relative tests. Without thresholds all three give the verdict of the tolerance.
	Passed [3]bool
	// Of all Elements, Compared were held to the float64 reference; the statistics are over those.
	Elements, Compared int
	// Screened says that the compared ones include those that differ most from the plain kernel's.
	Screened bool
	// OnSigns says that the result passed on the given arguments, and that all here is about a run on their signs.
	OnSigns   bool
	Unwritten int
	Bad       []Element // the worst first

	RMS, MaxAbs, MeanAbs, MaxRel, MeanRel float64
	Histogram                             [len(classNames)]int
}

// tally fills in the statistics, and the verdict if thresholds give it.
func (r *Result) tally(elem ir.Type, elements []Element, t Thresholds) {
	rmsLimit, absLimit, relLimit := t.limits(elem)
	gatedRel := func(e Element) float64 {
		if t.Abs != nil && e.abs() <= absLimit || t.sparesRounding(elem) && e.tolerated {
			return 0
		}
		return e.rel()
	}
	var largest, squares float64
	for _, e := range elements {
		r.Histogram[e.class()]++
		for _, x := range [...]float64{math.Abs(e.Got), math.Abs(e.Want)} {
			if x > largest && !math.IsInf(x, 0) {
				largest = x
			}
		}
		if elem == ir.F32 && e.Want != 0 && math.Abs(e.Want) < 0x1p-126 && math.Abs(e.Got) < 0x1p-126 {
			continue
		}
		abs, rel := e.abs(), gatedRel(e)
		squares += abs * abs
		if !math.IsNaN(abs) { // which fails the RMS test alone
			r.MaxAbs, r.MeanAbs = max(r.MaxAbs, abs), r.MeanAbs+abs/float64(len(elements))
			r.MaxRel, r.MeanRel = max(r.MaxRel, rel), r.MeanRel+rel/float64(len(elements))
		}
	}
	if r.Compared = len(elements); squares != 0 {
		r.RMS = math.Sqrt(squares/float64(len(elements))) / largest
	}
	sound := len(r.Bad) == 0
	r.Passed = [3]bool{sound, sound, sound}
	if t.apply(elem) && r.Unwritten == 0 {
		r.Passed = [3]bool{r.RMS <= rmsLimit, r.MaxAbs <= absLimit, r.MaxRel <= relLimit}
		for _, e := range elements {
			if !r.Passed[0] && !(e.abs() <= rmsLimit*largest) || !r.Passed[1] && e.abs() > absLimit || !r.Passed[2] && gatedRel(e) > relLimit {
				r.Bad = append(r.Bad, e)
			}
		}
	}
	// Compare puts NaN below every number, so negating puts it first.
	slices.SortStableFunc(r.Bad, func(a, b Element) int { return cmp.Compare(-a.abs(), -b.abs()) })
}

// OK reports whether all three tests passed.
func (r Result) OK() bool { return r.Passed == [3]bool{true, true, true} }

// String returns rocMLIR's line, which is "[1 1 1]" for success.
func (r Result) String() string {
	return strings.NewReplacer("true", "1", "false", "0").Replace(fmt.Sprint(r.Passed))
}

// Coverage says in words which elements were checked.
func (r Result) Coverage() string {
	switch {
	case r.Compared == r.Elements:
		return fmt.Sprintf("all %d elements compared with the float64 reference", r.Elements)
	case r.Screened:
		return fmt.Sprintf("all %d elements compared with the plain kernel, %d with the float64 reference", r.Elements, r.Compared)
	}
	return fmt.Sprintf("%d of %d elements compared with the float64 reference", r.Compared, r.Elements)
}

// Details returns lines with the statistics, up to worst bad elements, and the histogram.
func (r Result) Details(worst int) string {
	var s strings.Builder
	if r.OnSigns {
		s.WriteString("with each float argument replaced by its sign, which makes long sums exact, ")
	}
	fmt.Fprintf(&s, "%s: %d bad", r.Coverage(), len(r.Bad))
	if r.Unwritten > 0 {
		fmt.Fprintf(&s, "; %d never written", r.Unwritten)
	}
	fmt.Fprintf(&s, "\nRMS %.3g; absolute difference: worst %.3g, mean %.3g; relative: worst %.3g, mean %.3g\n", r.RMS, r.MaxAbs, r.MeanAbs, r.MaxRel, r.MeanRel)
	for _, e := range r.Bad[:min(worst, len(r.Bad))] {
		fmt.Fprintf(&s, "  %v\n", e)
	}
	s.WriteString("relative differences:\n")
	const barWidth = 40
	for class, count := range r.Histogram {
		if count > 0 {
			fmt.Fprintf(&s, "  %-10s %9d %s\n", classNames[class], count, strings.Repeat("#", (count*barWidth+r.Compared-1)/r.Compared))
		}
	}
	return s.String()
}

// Report holds a verdict for each result of a function.
type Report []Result

// Err returns nil if every result passed, and otherwise an error with the details.
func (report Report) Err() error {
	const shown = 8
	var s strings.Builder
	for i, r := range report {
		if !r.OK() {
			fmt.Fprintf(&s, "result %d failed verification: %s", i, r.Details(shown))
		}
	}
	if s.Len() == 0 {
		return nil
	}
	return errors.New(strings.TrimSuffix(s.String(), "\n"))
}
