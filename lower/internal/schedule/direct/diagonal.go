package direct

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// Diagonal is the weight gradient of narrow groups on matrix units.
//
// Neighbouring groups are merged into a bundle that fills a matrix tile. A wave multiplies all of
// the gradient's channels in it by all of the image's, and stores the blocks on the diagonal, where
// both are of one group. A tile of pixels is staged once with its halo, and read again for each tap.
var Diagonal = schedule.Schedule{Blank: diagonalPlan{}, Propose: proposeDiagonals}

type diagonalPlan struct {
	Height  int `plan:"h"` // a block's tile of pixels
	Width   int `plan:"w"`
	Bundles int `plan:"bundles"` // of a block
	Rows    int `plan:"k"`       // the gradient's channels that a wave takes
	Taps    int `plan:"wt"`      // waves among which the window is divided
	Stages  int `plan:"stages"`
	Split   int `plan:"split"`
}

func (diagonalPlan) Schedule() string { return "diagonal" }

// side is the number of the image's channels that a wave takes, and the rows of its matrix instruction.
const side = 16

// bundler is a plan worked out for a problem.
type bundler struct {
	*tiling
	plan                    diagonalPlan
	in                      target.Instruction
	groups                  int // in a bundle
	imageSlab, gradientSlab slab
	waves                   []int // along the bundles, the gradient's channels, the image's, and the window
}

func (c diagonalPlan) layOut(p *schedule.Problem) (*bundler, error) {
	s, err := asWeightGradient(p)
	if err != nil {
		return nil, err
	}
	return c.arrange(s)
}

// bundled returns the fewest groups whose channels make whole matrix tiles, or else all.
func (s *stencil) bundled() int {
	return min(side/affine.GCD(side, affine.GCD(s.depth.Len(), s.N.Len())), s.Batch.Len())
}

func (c diagonalPlan) arrange(s *stencil) (*bundler, error) {
	t, err := shapeTiling(s, 1, c.Height, c.Width, 1)
	if err != nil {
		return nil, err
	}
	l := &bundler{tiling: t, plan: c, groups: s.bundled()}
	choices := s.Instructions()
	chosen := slices.IndexFunc(choices, func(in target.Instruction) bool { return in.M == side && in.Family != target.FMA })
	const maxStages, maxPixels = 6, 1024
	switch sliding := s.axes[t.slide].taps; {
	case chosen < 0:
		return nil, fmt.Errorf("%s has no matrix instruction for %v", s.Target.Name, s.Elem())
	case c.Bundles < 1 || c.Bundles > l.bundles() || c.Rows < side || c.Rows%side != 0:
		return nil, fmt.Errorf("bundles must lie from 1 to %d, and k be a multiple of %d", l.bundles(), side)
	case c.Taps != 1 && c.Taps != sliding:
		return nil, fmt.Errorf("wt must be 1 or %d", sliding)
	case c.Stages < 1 || c.Stages > maxStages || c.Stages > 1 && !s.Target.Has(target.AsyncCopy):
		return nil, fmt.Errorf("stages must be 1, or up to %d on a target that copies asynchronously", maxStages)
	case c.Height*c.Width > maxPixels:
		return nil, fmt.Errorf("a tile has at most %d pixels", maxPixels)
	}
	l.in = choices[chosen]
	l.waves = []int{c.Bundles, affine.CeilDiv(l.groups*s.N.Len(), c.Rows), affine.CeilDiv(l.groups*s.depth.Len(), side), c.Taps}
	if l.bundles() > 1 && l.groups*s.N.Len()%c.Rows != 0 {
		return nil, errors.New("k must divide a bundle's channels")
	}
	if threads := affine.Product(l.waves) * s.Target.Wave; threads > maxMatrixThreads {
		return nil, fmt.Errorf("it needs %d threads, and may have %d", threads, maxMatrixThreads)
	}
	l.imageSlab, l.gradientSlab = l.newImageSlab(), l.newGradientSlab()
	_, err = schedule.StepsPerPart(t.tiles(), c.Split)
	return l, err
}

const maxMatrixThreads = 1024

func (l *bundler) bundles() int { return affine.CeilDiv(l.Batch.Len(), l.groups) }

// columns returns how many blocks it takes to cover the groups.
func (l *bundler) columns() int { return affine.CeilDiv(l.bundles(), l.plan.Bundles) }

// waveTaps returns the number of taps that each wave takes.
func (l *bundler) waveTaps() int { return l.window().Len() / l.depth.Len() / l.plan.Taps }

// slices returns how many matrix instructions, one after the other, it takes to sum a tile.
func (l *bundler) slices() int { return affine.CeilDiv(affine.Product(l.tile), l.in.K) }

func (l *bundler) stageLen() int { return l.imageSlab.len() + l.gradientSlab.len() }

// sharedLen counts the stages, and a vector of zeros after them.
func (l *bundler) sharedLen() int { return l.plan.Stages*l.stageLen() + l.unit() }

// unit returns the elements in the widest access to shared memory.
func (l *bundler) unit() int { return l.Target.VectorBytes / ir.Bytes(l.in.Elem) }

func (l *bundler) threads() int { return affine.Product(l.waves) * l.Target.Wave }

// loads returns how many vectors a thread brings for each tile.
func (l *bundler) loads() int {
	return affine.CeilDiv(l.imageSlab.vectors(), l.threads()) + affine.CeilDiv(l.gradientSlab.vectors(), l.threads())
}

func (l *bundler) footprint() footprint {
	perLoad, fragments := 2, 3*affine.CeilDiv(l.in.A.Len*ir.Bytes(l.in.Elem), 4)
	if l.plan.Stages == 1 {
		perLoad += 4
	}
	if !l.readsMatrices() {
		fragments += 4 * l.in.A.Len
	}
	registers := l.waveTaps()*l.plan.Rows*side/l.Target.Wave + fragments + perLoad*l.loads() + spareRegisters
	return footprint{l.Target, l.columns() * l.plan.Split, l.threads(), registers, l.sharedLen() * ir.Bytes(l.in.Elem)}
}

func (c diagonalPlan) Build(p *schedule.Problem) []*kernel.Kernel {
	return schedule.Split(p, c.Split, func(p *schedule.Problem) []*kernel.Kernel {
		l, _ := c.layOut(p)
		return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, l.footprint().launch(), l.body)}
	})
}

func (c diagonalPlan) Estimate(p *schedule.Problem) (float64, error) { return estimate(c.layOut(p)) }

func (l *bundler) seconds() float64 {
	const perLoad, perTile, perStore = 8, 40, 6
	f, rounds, waves := l.footprint(), affine.CeilDiv(l.tiles(), l.plan.Split), affine.Product(l.waves)
	fragments, products := l.slices()*(l.waveTaps()+l.plan.Rows/side), l.slices()*l.waveTaps()*l.plan.Rows/l.in.N
	reads, passes := fragments, fragments*side*l.in.K*ir.Bytes(l.in.Elem)/lineBytes
	if !l.readsMatrices() {
		reads, passes = 2*fragments*l.in.A.Len, fragments*l.in.A.Len*l.Target.Wave*bankBytes/lineBytes
	}
	staged := streamed((l.imageSlab.bytes() + l.gradientSlab.bytes()) / waves)
	staged.passes += passes + l.loads()
	piece := 0
	if l.columns() > 1 {
		piece = l.imageSlab.line * ir.Bytes(l.Elem())
	}
	sums := l.waveTaps() * l.plan.Rows * side / l.Target.Wave
	return l.SplitSeconds(l.plan.Split) + f.seconds(l.Problem, effort{
		instructions: rounds*(perTile+perLoad*l.loads()+reads+2*products) + perStore*sums,
		trips:        1 + rounds/max(l.plan.Stages-1, 1),
		traffic:      staged.times(rounds),
		piece:        piece,
		matrix:       float64(rounds*products*2*l.in.M*l.in.N*l.in.K) / schedule.Rate(l.Target, l.in),
	})
}

func proposeDiagonals(p *schedule.Problem) iter.Seq[schedule.Plan] {
	var list shortlist
	s, err := asWeightGradient(p)
	if err != nil || !s.isChannelsLast() || s.axes[s.slidingAxis()].taps == 1 && s.Batch.Len() == 1 {
		return list.best()
	}
	last, stages := len(s.axes)-1, []int{1}
	if p.Target.Has(target.AsyncCopy) {
		stages = []int{2, 3, 4}
	}
	bundles := evenCuts(affine.CeilDiv(s.Batch.Len(), s.bundled()), 1, 2, 4, 8, 12)
	taps := slices.Compact([]int{1, s.axes[s.slidingAxis()].taps})
	for _, width := range evenCuts(s.axes[last].inPhase(), 8, 16, 32, 64, 128) {
		heights := []int{1}
		if last > 0 && s.axes[last-1].taps > 1 {
			heights = evenCuts(s.axes[last-1].inPhase(), 64/width, 128/width, 256/width)
		}
		for shape := range combinations([][]int{heights, bundles, taps}) {
			for choice := range combinations([][]int{{side, 2 * side}, stages}) {
				c := diagonalPlan{shape[0], width, shape[1], choice[0], shape[2], choice[1], 1}
				if l, err := c.arrange(s); err == nil {
					l.plan.Split = evenSplit(l.tiles(), l.footprint())
					list.consider(family{width, shape[0], shape[1], shape[2]}, l.plan, l)
				}
			}
		}
	}
	return list.best()
}
