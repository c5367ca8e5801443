package codegen

import (
	"fmt"
	"regexp"

	"github.com/convir/convir/codegen/internal/llvm"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// stage is a verified module of the gpu stage, taken apart.
type stage struct {
	target  target.Target
	hosts   []fn.Func
	kernels []llvm.Kernel
	symbols map[*ir.Op]string // of each kernel, in the compiled code
}

func readStage(m ir.Module) (stage, error) {
	if err := ir.Verify(m.Op); err != nil {
		return stage{}, err
	}
	if m.TextAttr(gpu.ArchAttr) == "" {
		return stage{}, m.Errorf("has no attribute '%s': it must be lowered to the gpu stage before it is compiled", gpu.ArchAttr)
	}
	t, err := target.Lookup(m.TextAttr(gpu.ArchAttr))
	if err != nil {
		return stage{}, m.Locate(err)
	}
	s := stage{target: t, symbols: map[*ir.Op]string{}}
	taken := map[string]bool{}
	for op := range m.Walk() {
		switch view := op.Def().View(op).(type) {
		case fn.Func:
			if op.Parent() == m.Op && op.Body() != nil {
				s.hosts = append(s.hosts, view)
			}
		case gpu.Func:
			s.symbols[op] = claimIdentifier(view.Symbol(), taken)
			s.kernels = append(s.kernels, llvm.Kernel{Func: view, Symbol: s.symbols[op]})
		}
	}
	return s, nil
}

var (
	notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9_]`)
	plainStart      = regexp.MustCompile(`^[A-Za-z]`)
)

// claimIdentifier returns a name like the given one that is not yet taken, and that C, PTX and every assembler accept.
func claimIdentifier(name string, taken map[string]bool) string {
	const longest = 200
	stem := notInIdentifier.ReplaceAllString(name[:min(len(name), longest)], "_")
	if !plainStart.MatchString(stem) {
		stem = "kernel" + stem
	}
	name = stem
	for n := 1; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	taken[name] = true
	return name
}
