package direct

import (
	"iter"

	"github.com/convir/convir/ir"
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
	return newSlider(newConvolver(t), b), nil
}

func newSlider(v *convolver, b block) *slider { return &slider{v, b, filterTable{v.tiling, b.lanes}} }

func (l *slider) footprint() footprint {
	return footprint{l.Target, l.block.columns() * l.block.rows(), l.block.threads(), l.registers(), l.filter.bytes()}
}

func (c slidePlan) Build(p *schedule.Problem) []*kernel.Kernel {
	l, _ := c.layOut(p)
	return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, l.footprint().launch(), l.body)}
}

func (l *slider) body(k *kernel.Builder) {
	columns := l.block.columns()
	seat := l.block.seat(k, k.BlockID().Mod(columns))
	start, mine := l.block.cursorOf(k, seat, k.BlockID().FloorDiv(columns))
	l.convolve(k, start, mine, func() []*ir.Value {
		l.filter.fill(k, seat.firstVector.Mul(l.vector))
		k.Barrier()
		return l.filter.read(k, seat.lane)
	})
}

func (c slidePlan) Estimate(p *schedule.Problem) (float64, error) { return estimate(c.layOut(p)) }

func (l *slider) seconds() float64 {
	f := l.footprint()
	loads, stores := l.traffic(l.block.firstWave(), inGlobal, inGlobal)
	return f.seconds(l.Problem, effort{
		instructions: l.instructions() + l.filter.instructions(f.threads), trips: l.busy + 1, traffic: loads.plus(stores), piece: l.block.piece(),
	})
}

func proposeSlides(p *schedule.Problem) iter.Seq[schedule.Plan] {
	var list shortlist
	if s, err := asConvolution(p); err == nil {
		for t := range s.tilings() {
			v := newConvolver(t)
			height, width := t.sides()
			for _, b := range t.blocks() {
				list.consider(t.family(), slidePlan{t.vector, height, width, t.steps, b.lanes, b.slots}, newSlider(v, b))
			}
		}
	}
	return list.best()
}
