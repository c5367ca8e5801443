package direct

import (
	"iter"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// Slide is the convolution in which each thread reads its cells straight from global memory.
// Neighbouring threads take neighbouring channels, or neighbouring tiles if a block has only one.
var Slide = schedule.Schedule{Blank: slidePlan{}, Propose: proposeSlides}

type slidePlan struct {
	Vector int `plan:"v"` // a thread's channels
	Height int `plan:"h"` // its tile
	Width  int `plan:"w"`
	Steps  int `plan:"steps"`
	Lanes  int `plan:"c"` // a block's threads along the channels, and along the pixels
	Slots  int `plan:"tiles"`
}

func (slidePlan) Schedule() string { return "slide" }

// slider is a plan worked out for a problem.
type slider struct {
	*convolver
	block  block
	filter filterTable
}

func (c slidePlan) layOut(p *schedule.Problem) (*slider, error) {
	s, err := asConvolution(p)
	if err != nil {
		return nil, err
	}
	t, err := newTiling(s, c.Vector, c.Height, c.Width, c.Steps)
	if err != nil {
		return nil, err
	}
	b, err := newBlock(t, c.Lanes, c.Slots)
	if err != nil {
		return nil, err
	}
	l := &slider{newConvolver(t), b, filterTable{t, c.Lanes}}
	return l, l.footprint().check(p.Target)
}

func (l *slider) footprint() footprint {
	blocks := l.block.columns() * affine.CeilDiv(l.tiles(), l.block.slots)
	return footprint{blocks, l.block.threads(), l.registers(), l.filter.bytes()}
}

func (c slidePlan) Build(p *schedule.Problem) []*kernel.Kernel {
	l, _ := c.layOut(p)
	return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, l.footprint().launch(p.Target), l.body)}
}

func (l *slider) body(k *kernel.Builder) {
	columns := l.block.columns()
	seat := l.block.seat(k, k.BlockID().Mod(columns))
	start, mine := l.block.cursorOf(k, seat, k.BlockID().FloorDiv(columns))
	l.convolve(k, start, mine, func() []*ir.Value {
		l.filter.fill(k, func(column affine.Expr) affine.Expr { return seat.firstVector.Mul(l.vector).Add(column) })
		k.Barrier()
		return l.filter.read(k, seat.lane)
	})
}

func (c slidePlan) Estimate(p *schedule.Problem) (float64, error) {
	l, err := c.layOut(p)
	if err != nil {
		return 0, err
	}
	const perFilterLoad = 12
	f := l.footprint()
	return f.seconds(p, effort{
		instructions: l.instructions() + perFilterLoad*l.filter.loads(f.threads),
		trips:        l.busy + 1,
		sectors:      l.block.sectors(l.leadIn) + float64(l.busy)*(l.block.sectors(l.step)+l.block.sectors(l.stores)),
	}), nil
}

func proposeSlides(p *schedule.Problem) iter.Seq[schedule.Plan] {
	s, err := asConvolution(p)
	if err != nil {
		return shortlist(p, nil)
	}
	var families [][]schedule.Plan
	for t := range s.tilings() {
		var family []schedule.Plan
		height, width := t.sides()
		for _, b := range t.blocks() {
			family = append(family, slidePlan{t.vector, height, width, t.steps, b.lanes, b.slots})
		}
		families = append(families, family)
	}
	return shortlist(p, families)
}

