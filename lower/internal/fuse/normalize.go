package fuse

import (
	"slices"

	"github.com/convir/convir/ir/affine"
)

// Normalized returns t with windows that slide forward and as few loops as
// possible. Loops that were merged away stay, with size 1.
func (t *Task) Normalized() *Task {
	t = t.forwardWindows()
	for merged := true; merged; {
		merged = false
		indices := t.indices()
		for outer := 0; outer < len(t.Loops) && !merged; outer++ {
			for inner := 0; inner < len(t.Loops) && !merged; inner++ {
				if merged = t.canMerge(outer, inner, indices); merged {
					t = t.merge(outer, inner)
				}
			}
		}
	}
	return t
}

// forwardWindows reverses taps that run backward, as those of a transposed convolution do.
func (t *Task) forwardWindows() *Task {
	if t.Product == nil {
		return t
	}
	for i, w := range t.Product.Windows {
		if w.Dilation < 0 {
			point := t.Point()
			point[w.Reduced] = point[w.Reduced].Mul(-1).Plus(t.Loops[w.Reduced].Size - 1)
			t = t.Reindexed(t.Loops, point)
			t.Product.Windows[i].Dilation *= -1
		}
	}
	return t
}

func (t *Task) indices() []affine.Expr {
	indices := Indices(t.Formulas()...)
	for _, s := range t.Stores {
		indices = append(indices, s.Offset)
		for _, b := range s.Bounds {
			indices = append(indices, b.Index)
		}
	}
	return indices
}

// canMerge reports whether every index sees the two loops as digits of one number.
func (t *Task) canMerge(outer, inner int, indices []affine.Expr) bool {
	o, i := t.Loops[outer], t.Loops[inner]
	if outer == inner || o.Size == 1 || i.Size == 1 || o.Reduced != i.Reduced || t.slides(outer) || t.slides(inner) {
		return false
	}
	// Only a sum of products may be reordered.
	if o.Reduced && t.Product == nil && outer+1 != inner {
		return false
	}
	return !slices.ContainsFunc(indices, func(e affine.Expr) bool {
		high, linearHigh := e.Coef(outer)
		low, linearLow := e.Coef(inner)
		return !linearHigh || !linearLow || high != low*i.Size
	})
}

func (t *Task) slides(loop int) bool {
	return t.Product != nil && slices.ContainsFunc(t.Product.Windows, func(w Window) bool {
		return w.Parallel == loop || w.Reduced == loop
	})
}

func (t *Task) merge(outer, inner int) *Task {
	loops, point := slices.Clone(t.Loops), t.Point()
	loops[outer].Size, loops[inner].Size = 1, loops[outer].Size*loops[inner].Size
	both := affine.Loop(inner, loops[inner].Size)
	point[outer], point[inner] = both.FloorDiv(t.Loops[inner].Size), both.Mod(t.Loops[inner].Size)
	return t.Reindexed(loops, point)
}
