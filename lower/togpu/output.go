package togpu

import (
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/internal/fuse"
)

// output writes host functions and their kernels into a module.
type output struct {
	kernels  gpu.Module
	literals map[ir.DenseAttr]memref.Global
	names    map[string]bool
}

func newOutput(m ir.Module, functions []function) *output {
	o := &output{literals: map[ir.DenseAttr]memref.Global{}, names: map[string]bool{}}
	for op := range m.Body().Ops() {
		o.names[op.TextAttr(ir.SymbolName)] = true
	}
	for _, f := range functions {
		o.names[f.op.SymbolName()] = true
	}
	o.kernels = gpu.NewModule(ir.AtEnd(m.Body(), m.Loc), o.fresh("kernels"))
	return o
}

// fresh returns name, made longer if it is taken.
func (o *output) fresh(name string) string {
	for o.names[name] {
		name += "_"
	}
	o.names[name] = true
	return name
}

func (o *output) add(f function, steps []step) {
	buffers := slices.Concat(f.Args, f.Results)
	types := make([]ir.Type, len(buffers))
	for i, b := range buffers {
		types[i] = ir.MemRef(b.Elem, b.Len)
	}
	at := ir.Before(o.kernels.Op)
	at.Loc = f.op.Loc
	host := fn.NewFunc(at, f.op.SymbolName(), ir.Function(types, nil))
	b := ir.AtEnd(host.Body(), host.Loc)
	memrefs := map[*fuse.Buffer]*ir.Value{}
	for i, buffer := range buffers {
		memrefs[buffer] = host.Body().Arg(i)
		if i >= len(f.Args) {
			host.SetArgAttrs(i, ir.Dict(ir.Attrs{gpu.ResultAttr: ir.UnitAttr{}}))
		}
	}
	if slots, bytes := planWorkspace(steps, buffers); bytes > 0 {
		workspace := memref.NewAlloc(b, ir.MemRef(ir.I8, bytes))
		for _, s := range slots {
			memrefs[s.buffer] = memref.NewView(b, workspace, arith.Index(b, s.offset), s.buffer.Elem, s.buffer.Len)
		}
	}
	for i, s := range steps {
		o.launch(b, o.fresh(fmt.Sprintf("%s_%d", host.SymbolName(), i)), s, memrefs)
	}
	fn.NewReturn(b)
}

// launch adds a step's kernel, and a launch of it at b.
func (o *output) launch(b *ir.Builder, name string, s step, memrefs map[*fuse.Buffer]*ir.Value) {
	var params []gpu.Param
	var args, inside []*ir.Value
	for i, p := range s.Params {
		stand := s.Body.Arg(i)
		if p.Buffer.Literal != nil {
			stand.ReplaceUses(memref.NewGetGlobal(ir.Before(s.Body.First()), o.literal(p.Buffer)))
			continue
		}
		arg := memrefs[p.Buffer]
		if p.Map != nil {
			arg = convir.NewTensorMap(b, arg, *p.Map)
		}
		params, args, inside = append(params, gpu.Param{Type: stand.Type(), Writes: p.Writes}), append(args, arg), append(inside, stand)
	}
	config := gpu.Config{
		Grid: [3]int{s.Blocks, 1, 1}, Block: [3]int{s.Threads, 1, 1},
		Plan: s.plan, IndexBits: s.IndexBits, BlocksPerUnit: s.BlocksPerUnit,
	}
	kernel := gpu.NewFunc(ir.AtEnd(o.kernels.Body(), s.Body.Last().Loc), name, params, config)
	for i, stand := range inside {
		stand.ReplaceUses(kernel.Body().Arg(i))
	}
	if s.Shared != nil {
		s.Shared.ReplaceUses(kernel.SetSharedBytes(s.SharedBytes))
	}
	for op := range s.Body.Ops() {
		kernel.Body().Append(op)
	}
	one := arith.Index(b, 1)
	launch := gpu.Launch(b, kernel, [3]*ir.Value{arith.Index(b, s.Blocks), one, one}, [3]*ir.Value{arith.Index(b, s.Threads), one, one}, args...)
	if s.IsSetup() {
		launch.MarkSetup()
	}
}

// literal returns the global that holds a buffer's contents, flat.
func (o *output) literal(b *fuse.Buffer) memref.Global {
	global, ok := o.literals[*b.Literal]
	if !ok {
		flat := *b.Literal
		flat.Type = ir.Tensor(b.Elem, b.Len)
		global = memref.NewGlobal(ir.AtEnd(o.kernels.Body(), o.kernels.Loc), o.fresh(fmt.Sprintf("literal_%d", len(o.literals))), flat)
		o.literals[*b.Literal] = global
	}
	return global
}
