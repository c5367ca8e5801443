package togpu

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
)

// Problem is a contraction that a plan is chosen for.
type Problem struct {
	// Key is one line that is the same for problems that get the same kernels, whatever the target.
	Key          string
	FLOPs, Bytes int
	Elem         ir.Type
	// Candidates lists the perf_configs that apply, in the order in which to try them. The first is the default.
	Candidates []string
}

// Problems returns the contractions of a module of linalg on tensors, which it leaves alone.
func (p Pass) Problems(m ir.Module) ([]Problem, error) {
	t, functions, err := p.analyze(context.Background(), m)
	if err != nil {
		return nil, err
	}
	var problems []Problem
	for _, f := range functions {
		for _, task := range f.Tasks {
			if task.Product != nil {
				problem := schedule.NewProblem(task, t)
				problems = append(problems, Problem{key(problem), int(problem.FLOPs()), problem.Bytes(), problem.Elem(), candidates(problem)})
			}
		}
	}
	return problems, nil
}

// candidates orders plans for a tuner. Estimates compare better within a
// schedule than across, so each further plan of a schedule counts as a little slower.
func candidates(problem *schedule.Problem) []string {
	const handicap = 0.04
	ranked, before := rank(problem), map[string]float64{}
	for i, e := range ranked {
		ranked[i].seconds *= 1 + before[e.plan.Schedule()]
		before[e.plan.Schedule()] += handicap
	}
	slices.SortStableFunc(ranked, func(a, b estimate) int { return cmp.Compare(a.seconds, b.seconds) })
	configs := make([]string, len(ranked))
	for i, e := range ranked {
		configs[i] = schedule.Format(e.plan)
	}
	return configs
}

// key gives the type and sizes for the reader, and a hash of all indices and of the fused ops.
func key(p *schedule.Problem) string {
	hash := fnv.New64a()
	fmt.Fprint(hash, p.Task.Loops)
	numbers := map[fuse.Formula]int{}
	for i, part := range fuse.Parts(p.Task.Formulas()...) {
		numbers[part] = i
		describe(hash, part)
		for _, child := range fuse.Children(part) {
			fmt.Fprint(hash, " ", numbers[child])
		}
	}
	for _, s := range p.Task.Stores {
		fmt.Fprint(hash, ";store ", s.Offset, numbers[s.Value])
	}
	sizes := func(g schedule.Group) string { return cmp.Or(ir.FormatShape(g.Sizes), "1") }
	return fmt.Sprintf("%v g=%s m=%s n=%s k=%s %016x", p.Elem(), sizes(p.Batch), sizes(p.M), sizes(p.N), sizes(p.K), hash.Sum64())
}

func describe(w io.Writer, f fuse.Formula) {
	fmt.Fprint(w, ";", f.Type())
	switch f := f.(type) {
	case fuse.Load:
		fmt.Fprint(w, " load ", f.Offset, f.Buffer.Constant)
	case fuse.Apply:
		fmt.Fprint(w, " ", f.Def.Name)
	case fuse.Guard:
		fmt.Fprint(w, " guard ", f.Bounds.Slice())
	}
}
