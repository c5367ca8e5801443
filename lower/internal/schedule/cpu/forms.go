package cpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir/affine"
)

// form decides which loops lie along a vector.
type form interface {
	name() string
	mapping(*conv) (*mapping, error)
}

// mapping gives the loops of a convolution their roles.
type mapping struct {
	*conv
	// A vector holds perVector steps of the lane loop, and within each of them all of the folded loop.
	lane, perVector, folded int
	// shuffled is the reduced loop whose steps all come from one load of the image, by shuffles.
	shuffled int
	// group is the loop into which a block's panels continue when the lane loop is used up.
	group      int
	rowChoices []int
	// laneDim says that the image, too, differs from lane to lane.
	laneDim bool
}

type (
	channels struct{}
	groups   struct{}
	pixels   struct{}
)

func (channels) name() string { return "channels" }
func (groups) name() string   { return "groups" }
func (pixels) name() string   { return "pixels" }

func (channels) mapping(c *conv) (*mapping, error) {
	return &mapping{
		conv: c, lane: c.fastest(c.channels), perVector: c.lanes, folded: c.spare(), shuffled: c.spare(),
		group: c.fastest(c.groups), rowChoices: append(slices.Clone(c.pixels), c.spare()),
	}, nil
}

func (groups) mapping(c *conv) (*mapping, error) {
	if len(c.groups) == 0 {
		return nil, errors.New("it needs more than one group")
	}
	m := &mapping{
		conv: c, lane: c.groups[0], folded: c.fastest(c.channels), shuffled: c.spare(),
		group: c.spare(), rowChoices: append(slices.Clone(c.pixels), c.spare()), laneDim: true,
	}
	if last := c.dims[len(c.dims)-1]; c.sizes[last.out] == 1 && !last.padded() {
		m.shuffled = last.tap
	}
	if m.perVector = c.lanes / max(c.sizes[m.folded], c.sizes[m.shuffled]); m.perVector < 2 {
		return nil, fmt.Errorf("it needs groups of at most %d channels", c.lanes/2)
	}
	return m, nil
}

func (pixels) mapping(c *conv) (*mapping, error) {
	if len(c.pixels) == 0 {
		return nil, errors.New("it needs more than one pixel")
	}
	return &mapping{
		conv: c, lane: c.pixels[0], perVector: c.lanes, folded: c.spare(), shuffled: c.spare(),
		group: c.spare(), rowChoices: slices.Concat(c.channels, c.pixels[1:], []int{c.spare()}), laneDim: true,
	}, nil
}

// slot is one vector of a row: some steps of the lane loop, counted from the tile's first.
type slot struct{ first, steps int }

// slots cuts steps of the lane loop into vectors.
func (m *mapping) slots(steps int) []slot {
	var slots []slot
	for first := 0; first < steps; first += m.perVector {
		slots = append(slots, slot{first, min(m.perVector, steps-first)})
	}
	return slots
}

// width returns the number of sums in a vector.
func (m *mapping) width(s slot) int { return s.steps * m.sizes[m.folded] }

// across returns the point at, moved to an element of a vector that has all of the inner loop in each step of the lane loop.
func (m *mapping) across(at []affine.Expr, s slot, inner int, element affine.Expr) []affine.Expr {
	at = moved(at, m.lane, element.FloorDiv(m.sizes[inner]).Plus(s.first))
	at[inner] = element.Mod(m.sizes[inner])
	return at
}

// moved returns the point at, so many steps further along a loop.
func moved(at []affine.Expr, loop int, steps affine.Expr) []affine.Expr {
	at = slices.Clone(at)
	at[loop] = at[loop].Add(steps)
	return at
}
