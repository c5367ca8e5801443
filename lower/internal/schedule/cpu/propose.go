package cpu

import (
	"cmp"
	"iter"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
)

// How many tilings of a form are proposed, and how many ways to block each.
const proposedTilings, proposedBlockings = 16, 2

type proposal struct {
	settings
	seconds float64
}

func fastestOf(proposals []proposal, n int) []proposal {
	slices.SortStableFunc(proposals, func(a, b proposal) int { return cmp.Compare(a.seconds, b.seconds) })
	return proposals[:min(n, len(proposals))]
}

func propose[F form](p *schedule.Problem) iter.Seq[schedule.Plan] {
	return func(yield func(schedule.Plan) bool) {
		m, err := mapOnto[F](p)
		if err != nil {
			return
		}
		// Arithmetic alone would always favour copies, so tilings compete only with those that make the same ones.
		for _, copies := range []settings{{Pack: 1}, {Pack: 1, Stage: 1}, {}, {Stage: 1}} {
			for _, best := range fastestOf(m.tilings(copies), proposedTilings/(2-copies.Pack)/(2-copies.Pack)) {
				t, _ := m.tiled(best.settings)
				for _, blocking := range t.blockings(best.seconds) {
					if !yield(plan[F](blocking.settings)) {
						return
					}
				}
			}
		}
	}
}

// tilings returns the tiles that fill the registers and divide their loops about evenly, each with its cycles of arithmetic.
func (m *mapping) tilings(s settings) []proposal {
	const maxVectors = 12
	var found []proposal
	for s.Along = range m.rowChoices {
		size := m.sizes[m.rowChoices[s.Along]]
		if s.Along > 0 && !m.rivalsFirstChoice(m.rowChoices[s.Along]) {
			continue
		}
		for s.Vectors = 1; s.Vectors <= min(maxVectors, affine.CeilDiv(m.sizes[m.lane], m.perVector)); s.Vectors++ {
			var heights []int
			for most := (m.Target.Registers - 2) / s.Vectors; most >= 1 && len(heights) < 4; most-- {
				if rows := affine.CeilDiv(size, affine.CeilDiv(size, most)); !slices.Contains(heights, rows) {
					heights = append(heights, rows)
				}
			}
			for _, s.Rows = range heights {
				for s.Slide = range 2 {
					if t, err := m.tiled(s); err == nil {
						found = append(found, proposal{s, t.arithmetic()})
					}
				}
			}
		}
	}
	return found
}

// rivalsFirstChoice reports whether rows along a loop may beat those along the fastest: it is longer, or more taps share its loads.
func (m *mapping) rivalsFirstChoice(loop int) bool {
	const fewRows = 3
	first := m.rowChoices[0]
	return m.sizes[first] <= fewRows || m.sizes[loop] > m.sizes[first] || m.tapsAlong(loop) > m.tapsAlong(first)
}

// blockings returns the best blocks for a tiling, no two of which have the same panels.
func (t *tiling) blockings(arithmetic float64) []proposal {
	lines := 1
	if line := t.line(); line >= 0 && t.Stage == 1 {
		lines = t.sizes[line]
	}
	var best []proposal
	s := t.settings
	for _, s.Panels = range t.panelChoices() {
		var found []proposal
		for _, s.Tiles = range shares(t.rowKinds[len(t.rowKinds)-1].end) {
			for _, s.Lines = range shares(lines) {
				if l, err := t.blocked(s.Lines, s.Tiles, s.Panels); err == nil {
					found = append(found, proposal{s, l.seconds(arithmetic)})
				}
			}
		}
		best = append(best, fastestOf(found, 1)...)
	}
	return fastestOf(best, proposedBlockings)
}

// panelChoices returns parts of a group's panels, and numbers of whole groups.
func (t *tiling) panelChoices() []int {
	choices := shares(t.panels())
	for _, groups := range shares(t.sizes[t.group]) {
		if groups > 1 && groups*t.panels() <= schedule.MaxPlanValue {
			choices = append(choices, groups*t.panels())
		}
	}
	return choices
}

// shares returns the sizes of the parts when n is cut into 1, 2, 4 and so on, as far as a plan can state them.
func shares(n int) []int {
	var sizes []int
	for parts := 1; parts < 2*n; parts *= 2 {
		if size := affine.CeilDiv(n, parts); size <= schedule.MaxPlanValue {
			sizes = append(sizes, size)
		}
	}
	return slices.Compact(sizes)
}
