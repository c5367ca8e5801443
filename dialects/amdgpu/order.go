package amdgpu

import (
	"errors"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

const nothingCrosses = ir.OpaqueAttr("#amdgpu.sched_barrier_opt<none>")

// allow = <none> {attrs}
type schedBarrierSyntax struct {
	Attrs asm.Dict `parser:"'allow' '=' '<' 'none' '>' @@?"`
}

func (s *schedBarrierSyntax) Resolve(r *asm.Resolver) {
	r.Set("opts", nothingCrosses)
	r.Attrs(s.Attrs)
}

var schedBarrierForm = signature.Form{Grammar: asm.NewGrammar[schedBarrierSyntax](), Print: func(p *asm.Printer, _ *ir.Op) {
	p.Printf(" allow = <none>")
	p.Attrs("opts")
}}

// SchedBarrierOp defines amdgpu.sched_barrier.
var SchedBarrierOp = schedBarrierForm.Define(ir.OpDef{
	Name:       "amdgpu.sched_barrier",
	Doc:        "A point that LLVM's scheduler moves no instruction across. It is no instruction itself.",
	Example:    "amdgpu.sched_barrier allow = <none>",
	Properties: []string{"opts"},
}, func(op *ir.Op) error {
	if op.Attr("opts") != nothingCrosses {
		return errors.New("must allow nothing to cross it")
	}
	return nil
})

// SchedBarrier keeps the instructions before it apart from those after it.
func SchedBarrier(b *ir.Builder) {
	b.Create(SchedBarrierOp, ir.State{Attrs: ir.Attrs{"opts": nothingCrosses}})
}
