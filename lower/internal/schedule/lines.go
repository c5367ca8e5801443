package schedule

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// Lines lays out lines of equal length in shared memory, so that lanes which
// take the same place in neighbouring lines find it in different banks.
type Lines struct {
	pitch int
	unit  int // elements in the widest access
	// Where shuffled exceeds 1, each run of so many units is permuted by the line's number over sharing.
	shuffled, sharing int
}

// PaddedLines lengthens each line of n elements by one unit. It costs memory, and no arithmetic.
func PaddedLines(t target.Target, elem ir.Type, n int) Lines {
	unit := t.VectorBytes / ir.Bytes(elem)
	return Lines{pitch: n + unit, unit: unit}
}

// SwizzledLines permutes the units within each line of n elements, a power of two.
// It wastes no memory, and also suits lanes that move along the lines.
func SwizzledLines(t target.Target, elem ir.Type, n int) Lines {
	unit, unitsInBanks := t.VectorBytes/ir.Bytes(elem), t.Banks*4/t.VectorBytes
	shuffled := max(min(n/unit, unitsInBanks), 1)
	return Lines{pitch: n, unit: unit, shuffled: shuffled, sharing: unitsInBanks / shuffled}
}

// Pitch returns the elements from one line to the next.
func (l Lines) Pitch() int { return l.pitch }

// Place returns where an element lies. Those after it follow up to the end of its unit.
func (l Lines) Place(k *kernel.Builder, line, position affine.Expr) affine.Expr {
	if l.shuffled > 1 {
		unit := k.Xor(position.FloorDiv(l.unit).Mod(l.shuffled), line.FloorDiv(l.sharing).Mod(l.shuffled), l.shuffled)
		run := l.unit * l.shuffled
		position = position.FloorDiv(run).Mul(run).Add(unit.Mul(l.unit), position.Mod(l.unit))
	}
	return line.Mul(l.pitch).Add(position)
}

// Load returns n elements of a line from a position that is a multiple of n.
func (l Lines) Load(k *kernel.Builder, m kernel.Memory, line, position affine.Expr, n int) *ir.Value {
	var parts []*ir.Value
	for start := 0; start < n; start += l.unit {
		parts = append(parts, k.Load(m, l.Place(k, line, position.Plus(start)), min(n, l.unit)))
	}
	return k.Concat(parts...)
}

// Store is the reverse of Load, where all bounds hold.
func (l Lines) Store(k *kernel.Builder, m kernel.Memory, line, position affine.Expr, v *ir.Value, bounds ...fuse.Bound) {
	for start := 0; start < kernel.Len(v); start += l.unit {
		k.Store(m, l.Place(k, line, position.Plus(start)), k.Slice(v, start, min(kernel.Len(v), l.unit)), bounds...)
	}
}
