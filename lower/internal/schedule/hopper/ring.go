package hopper

import (
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// barrierBytes holds two barriers for each stage and one for each team.
const barrierBytes = 256

// ring is the stages in shared memory, with the barriers that hand them back and forth.
// A position counts all the steps that a block has taken.
type ring struct {
	k        *kernel.Builder
	l        *layout
	tiles    kernel.Memory
	barriers kernel.Memory
}

func (l *layout) newRing(k *kernel.Builder) ring {
	bytes := l.stages * l.stageBytes()
	return ring{k, l, k.Shared(l.problem.Elem(), bytes/l.elem, 0), k.Shared(ir.I64, barrierBytes/8, bytes)}
}

// end returns the first byte of shared memory that the ring leaves free.
func (r ring) end() int { return r.l.stages*r.l.stageBytes() + barrierBytes }

func (r ring) barrier(index affine.Expr) convir.Place {
	return convir.Place{Memory: r.barriers.Ref, Index: r.k.Index(index)}
}

func (r ring) stage(position affine.Expr) affine.Expr { return position.Mod(r.l.stages) }
func (r ring) lap(position affine.Expr) affine.Expr   { return position.FloorDiv(r.l.stages) }

// full ends a phase when a stage's tiles have arrived, and empty when every wave of a team has read them.
func (r ring) full(position affine.Expr) convir.Place { return r.barrier(r.stage(position)) }
func (r ring) empty(position affine.Expr) convir.Place {
	return r.barrier(r.stage(position).Plus(r.l.stages))
}

// turn ends a phase when the other team has started the last step of its tile.
func (r ring) turn(team affine.Expr) convir.Place { return r.barrier(team.Plus(2 * r.l.stages)) }

func (r ring) initialize() {
	k, waves := r.k, r.l.GroupsM*r.l.GroupsN*groupWaves
	for stage := range r.l.stages {
		convir.MBarrierInit(k.Builder, r.full(affine.Const(stage)), 1)
		convir.MBarrierInit(k.Builder, r.empty(affine.Const(stage)), waves)
	}
	for team := range r.l.Teams {
		convir.MBarrierInit(k.Builder, r.turn(affine.Const(team)), waves)
	}
	convir.FenceMBarrierInit(k.Builder)
}

// await waits for the end of a barrier's phase of that number. Phase -1 has always ended.
func (r ring) await(barrier convir.Place, phase affine.Expr) {
	convir.MBarrierWait(r.k.Builder, barrier, r.k.Index(phase.Mod(2)))
}

// signal arrives at a barrier once for the wave, where the bounds hold.
func (r ring) signal(barrier convir.Place, when ...fuse.Bound) {
	r.k.If(append(kernel.Below(r.k.Lane(), 1), when...), func() { convir.MBarrierArrive(r.k.Builder, barrier, nil) })
}

// tile returns where, in elements, a stage holds a factor's tile.
func (r ring) tile(s *source, stage affine.Expr) affine.Expr {
	start := stage.Mul(r.l.stageBytes() / r.l.elem)
	if s == r.l.b {
		return start.Plus(r.l.a.stageBytes() / r.l.elem)
	}
	return start
}

func (r ring) place(offset affine.Expr) convir.Place {
	return convir.Place{Memory: r.tiles.Ref, Index: r.k.Index(offset)}
}
