package schedule

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// reducerTeam returns how many threads share each output of a split reduction. With
// few outputs and many parts, one thread alone would wait for memory again and again.
func (p *Problem) reducerTeam(parts int) int {
	const maxTeam, threadsPerUnit = 32, 2048
	team := 1
	for p.Target.Vendor != target.Host && team < maxTeam && parts > team*reductionUnroll && 2*team*p.Outputs() <= p.Target.Units*threadsPerUnit {
		team *= 2
	}
	return team
}

// teamReducer returns the kernel in which each member of a team adds up every so many of an output's
// partial sums, and the first then adds up the members', in order.
func teamReducer(task *fuse.Task, t target.Target, partials *fuse.Buffer, outputs Group, team int) *kernel.Kernel {
	perBlock, parts := plainThreads/team, partials.Len/outputs.Len()
	launch := kernel.Launch{Blocks: affine.CeilDiv(outputs.Len(), perBlock), Threads: plainThreads}
	return kernel.Build(t, task.Loc, launch, func(k *kernel.Builder) {
		member, output := k.ThreadID().FloorDiv(perBlock), k.BlockID().Mul(perBlock).Add(k.ThreadID().Mod(perBlock))
		total := func(n int, term func(i int) *ir.Value) *ir.Value {
			terms := make([]*ir.Value, n)
			for i := range terms {
				terms[i] = term(i)
			}
			for _, v := range terms[1:] {
				terms[0] = arith.Add(k.Builder, terms[0], v)
			}
			return terms[0]
		}
		shares := k.Shared(partials.Elem, plainThreads, 0)
		k.Store(shares, k.ThreadID(), total(affine.CeilDiv(parts, team), func(i int) *ir.Value {
			part := member.Plus(i * team)
			return k.Load(k.Global(partials), part.Mul(outputs.Len()).Add(k.Min(output, outputs.Len()-1)), 1, kernel.Below(part, parts)...)
		}))
		k.Barrier()
		k.If(append(kernel.Below(member, 1), fuse.Bound{Index: output, Size: outputs.Len()}), func() {
			at := outputs.Spread(make([]affine.Expr, len(task.Loops)), k.Variable(k.Index(output), outputs.Len()))
			k.Finish(kernel.Points{Task: task, At: at, Width: 1}, total(team, func(i int) *ir.Value {
				return k.Load(shares, k.ThreadID().Mod(perBlock).Plus(i*perBlock), 1)
			}))
		})
	})
}
