package elementwise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// Flags says which promises an op may carry. They permit optimizations and never change a defined result.
type Flags uint8

// The families of flags.
const (
	FastMath Flags = 1 << iota
	Overflow
	Exact
	Rounding
)

// flagSet is a family of flags that is kept as #arith.keyword<names>.
type flagSet struct {
	flag                         Flags
	property, keyword, separator string
	names                        []string
}

var flagSets = []flagSet{
	{FastMath, "fastmath", "fastmath", ",", []string{"none", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"}},
	{Overflow, "overflowFlags", "overflow", ", ", []string{"none", "nsw", "nuw"}},
}

const (
	exactProperty    = "isExact"
	roundingProperty = "roundingmode"
)

var roundingModes = []string{"to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"}

func (f Flags) properties() []string {
	var names []string
	for _, set := range flagSets {
		if f&set.flag != 0 {
			names = append(names, set.property)
		}
	}
	if f&Exact != 0 {
		names = append(names, exactProperty)
	}
	if f&Rounding != 0 {
		names = append(names, roundingProperty)
	}
	return names
}

func (s flagSet) prefix() string { return "#arith." + s.keyword + "<" }

// of returns the names that op lists, and whether its attribute is of this family at all.
func (s flagSet) of(op *ir.Op) ([]string, bool) {
	text, _ := op.Attr(s.property).(ir.OpaqueAttr)
	list, ok := strings.CutPrefix(string(text), s.prefix())
	return strings.Fields(strings.ReplaceAll(strings.TrimSuffix(list, ">"), ",", " ")), ok
}

func (f Flags) verify(op *ir.Op) error {
	if f&Rounding != 0 && op.Attr(roundingProperty) != nil && op.Attr(roundingProperty) != ir.Int(ir.I32, 0) {
		return fmt.Errorf("supports only the rounding mode %s", roundingModes[0])
	}
	for _, set := range flagSets {
		if f&set.flag == 0 || op.Attr(set.property) == nil {
			continue
		}
		names, ok := set.of(op)
		if !ok || len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(set.names, name) }) {
			return fmt.Errorf("has %s = %v, but the flags are %s", set.property, op.Attr(set.property), strings.Join(set.names, ", "))
		}
	}
	return nil
}
