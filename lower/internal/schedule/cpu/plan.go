// Package cpu holds the schedules for processors with vector registers.
//
// All three keep a tile of sums in registers, some rows of a few vectors each, and
// run the whole reduction over it. They differ in what lies along a vector.
// docs/cpu.md describes the design.
package cpu

import (
	"errors"

	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// The schedules.
var (
	// Channels has output channels along a vector, and repeats one number of the image over it.
	Channels = scheduleOf[channels]()
	// Groups has several whole groups in a vector. It serves depthwise layers and narrow groups, channels last.
	Groups = scheduleOf[groups]()
	// Pixels has neighbouring pixels along a vector, and repeats one number of the filter over it.
	Pixels = scheduleOf[pixels]()
)

func scheduleOf[F form]() schedule.Schedule {
	return schedule.Schedule{Blank: plan[F]{}, Propose: propose[F]}
}

// plan is the settings of one form.
type plan[F form] settings

type settings struct {
	Rows    int `plan:"rows"` // the tile in registers
	Vectors int `plan:"vectors"`
	Along   int `plan:"along"` // which of the form's choices of loop the rows count through
	Slide   int `plan:"slide"` // 1 unrolls the taps along the rows, so that they share loads of the image
	Pack    int `plan:"pack"`  // 1 copies the filter into the order in which it is read
	Stage   int `plan:"stage"` // 1 copies a block's part of the image to scratch memory
	Lines   int `plan:"lines"` // the block, in steps of the next loop out, in tiles along the rows, and in tiles across them
	Tiles   int `plan:"tiles"`
	Panels  int `plan:"panels"`
}

func (plan[F]) Schedule() string {
	var f F
	return f.name()
}

func (c plan[F]) Estimate(p *schedule.Problem) (float64, error) {
	l, err := c.layOut(p)
	if err != nil {
		return 0, err
	}
	return l.seconds(l.arithmetic()), nil
}

func (c plan[F]) Build(p *schedule.Problem) []*kernel.Kernel {
	l, _ := c.layOut(p)
	if c.Pack == 0 {
		return []*kernel.Kernel{l.kernel(nil)}
	}
	packed := l.packedFilter()
	return []*kernel.Kernel{l.packer(packed), l.kernel(packed)}
}

func (c plan[F]) layOut(p *schedule.Problem) (*layout, error) {
	m, err := mapOnto[F](p)
	if err != nil {
		return nil, err
	}
	t, err := m.tiled(settings(c))
	if err != nil {
		return nil, err
	}
	return t.blocked(c.Lines, c.Tiles, c.Panels)
}

func mapOnto[F form](p *schedule.Problem) (*mapping, error) {
	if p.Target.Vendor != target.Host {
		return nil, errors.New("it is for CPUs")
	}
	var f F
	return f.mapping(newConv(p))
}
