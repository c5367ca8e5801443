// Package kernel builds the body of one kernel.
//
// Closures are regions and Go loops unroll. Indices stay affine expressions
// until a memory access needs one, so they simplify as far as the static shapes
// allow. Every pure op is built once, outside all loops that it does not depend
// on. Numbers travel as 1-D vectors, of length 1 if need be.
package kernel

import (
	"math"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/intern"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/target"
)

// Kernel is a finished body with the one launch that suits it.
type Kernel struct {
	Launch
	// Body has a block argument for each of Params. Shared stands for its workgroup memory, and is nil if it has none.
	Body        *ir.Block
	Params      []*Param
	Shared      *ir.Value
	SharedBytes int
	IndexBits   int
}

// IsSetup reports whether the kernel touches only buffers that never change, so that one run serves every call.
func (k *Kernel) IsSetup() bool {
	return !slices.ContainsFunc(k.Params, func(p *Param) bool { return !p.Buffer.Constant })
}

// Launch is the shape of a kernel's one-dimensional grid.
type Launch struct {
	Blocks, Threads int
	// BlocksPerUnit is how many blocks should fit on a compute unit at once; 0 leaves it open.
	BlocksPerUnit int
	// WaitsItself says that the body calls WaitForInputs, after work that needs no memory.
	WaitsItself bool
}

// Param is a kernel's argument: a buffer, or a tensor map over it.
type Param struct {
	Buffer *fuse.Buffer
	Map    *convir.MapLayout
	Writes bool
}

// Builder adds ops to a kernel. The embedded ir.Builder appends to the innermost open region.
type Builder struct {
	*ir.Builder
	Target target.Target

	kernel    *Kernel
	scopes    []*scope
	variables []*ir.Value // by dimension number
	memories  map[*fuse.Buffer]Memory
	widest    int // the largest magnitude that any index can reach
}

// scope is an open region.
type scope struct {
	block *ir.Block
	known map[opKey]*ir.Value
	// branch keeps ops from being lifted out, where they would cost the other branch time and registers.
	branch bool
}

type opKey struct {
	def      *ir.OpDef
	attrs    ir.DictAttr
	result   ir.Type
	operands intern.List[*ir.Value]
}

// Build returns the kernel whose body fill writes.
func Build(t target.Target, loc ir.Location, launch Launch, fill func(k *Builder)) *Kernel {
	body := ir.NewBlock()
	k := &Builder{
		Builder: ir.AtEnd(body, loc), Target: t, kernel: &Kernel{Launch: launch, Body: body, IndexBits: 32},
		scopes:    []*scope{{block: body, known: map[opKey]*ir.Value{}}},
		variables: []*ir.Value{elementDim: nil}, memories: map[*fuse.Buffer]Memory{},
	}
	if !launch.WaitsItself {
		k.WaitForInputs()
	}
	fill(k)
	k.Create(gpu.ReturnOp, ir.State{})
	eraseUnused(body)
	if k.widest > math.MaxInt32 || t.Vendor == target.Host { // where narrow indices would only have to be extended
		k.kernel.IndexBits = 64
	}
	return k.kernel
}

func eraseUnused(block *ir.Block) {
	for op := block.Last(); op != nil; {
		previous := op.Prev()
		if op.Has(ir.Pure) && !op.Has(ir.Terminator) && !op.IsUsed() {
			op.Erase()
		}
		for _, r := range op.Regions() {
			if r.Entry() != nil {
				eraseUnused(r.Entry())
			}
		}
		op = previous
	}
}

// WaitForInputs holds the thread until earlier kernels have finished, on targets that start a kernel before that.
func (k *Builder) WaitForInputs() {
	if k.Target.Has(target.EarlyLaunch) {
		k.Create(convir.GridWaitOp, ir.State{})
		k.Create(convir.GridReleaseOp, ir.State{})
	}
}

// Barrier waits for all threads of the block and orders their shared-memory accesses.
func (k *Builder) Barrier() { k.Create(gpu.BarrierOp, ir.State{}) }

// WaveBarrier orders shared-memory accesses among the lanes of a wave.
func (k *Builder) WaveBarrier() { k.Create(convir.WaveBarrierOp, ir.State{}) }

// Op returns the result of a pure op without attributes.
func (k *Builder) Op(def *ir.OpDef, result ir.Type, operands ...*ir.Value) *ir.Value {
	return k.Once(k.Value(def, result, nil, operands...))
}

// Once takes the result of a pure op that was just built, and that nothing else holds. It returns an equal
// value from before in its place if there is one, and otherwise lifts the op out of the loops it does not need.
func (k *Builder) Once(v *ir.Value) *ir.Value {
	op := v.Op()
	key := opKey{op.Def(), op.Attrs, v.Type(), intern.Of(op.Operands()...)}
	for _, s := range k.scopes {
		if known := s.known[key]; known != nil {
			op.Erase()
			return known
		}
	}
	home := len(k.scopes) - 1
	for home > 0 && op.Has(ir.Pure) && (op.NumOperands() == 0 || !k.scopes[home].branch) &&
		!slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool { return v.Block() == k.scopes[home].block }) {
		home--
	}
	k.scopes[home].block.Append(op)
	k.scopes[home].known[key] = v
	return v
}

// depth returns how many regions deep v is defined.
func (k *Builder) depth(v *ir.Value) int {
	return slices.IndexFunc(k.scopes, func(s *scope) bool { return s.block == v.Block() })
}

// region builds a block that ends by yielding what fill returns.
func (k *Builder) region(branch bool, args []ir.Type, fill func(args []*ir.Value) []*ir.Value) *ir.Region {
	outer, block := k.Builder, ir.NewBlock(args...)
	k.Builder, k.scopes = ir.AtEnd(block, k.Loc), append(k.scopes, &scope{block, map[opKey]*ir.Value{}, branch})
	yielded := fill(block.Args())
	k.Create(scf.YieldOp, ir.State{Operands: yielded})
	k.Builder, k.scopes = outer, k.scopes[:len(k.scopes)-1]
	return ir.NewRegion(block)
}

// LoopBody builds one step of a loop from its index and the values carried so far, and returns the next ones.
type LoopBody func(i affine.Expr, carried []*ir.Value) []*ir.Value

// For runs body for each i in [0, n), and returns the values carried out of the last step.
func (k *Builder) For(n int, carried []*ir.Value, body LoopBody) []*ir.Value {
	switch n {
	case 0:
		return carried
	case 1:
		return body(affine.Const(0), carried)
	}
	return k.ForRange(affine.Const(0), affine.Const(n), 1, carried, body)
}

// ForRange runs body for i = start, start+step, ... below end. start must not be negative.
func (k *Builder) ForRange(start, end affine.Expr, step int, carried []*ir.Value, body LoopBody) []*ir.Value {
	_, extent, _ := end.Range()
	k.widest = max(k.widest, extent+step)
	bounds := []*ir.Value{k.Index(start), k.Index(end), k.Index(affine.Const(step))}
	types := ir.TypesOf(carried)
	region := k.region(false, append([]ir.Type{ir.Index}, types...), func(args []*ir.Value) []*ir.Value {
		return body(k.Variable(args[0], max(extent, 1)), args[1:])
	})
	return k.Create(scf.ForOp, ir.State{Operands: append(bounds, carried...), Results: types, Regions: []*ir.Region{region}}).Results()
}

// If runs then where all bounds hold.
func (k *Builder) If(bounds []fuse.Bound, then func()) {
	switch condition := k.Holds(bounds...); {
	case condition == nil:
		then()
	case !isNever(condition):
		k.Branch(condition, then, nil)
	}
}

// Branch runs then or otherwise, which may be nil.
func (k *Builder) Branch(condition *ir.Value, then, otherwise func()) {
	var regions []*ir.Region
	for _, fill := range []func(){then, otherwise} {
		region := ir.NewRegion()
		if fill != nil {
			region = k.region(true, nil, func([]*ir.Value) []*ir.Value { fill(); return nil })
		}
		regions = append(regions, region)
	}
	k.Create(scf.IfOp, ir.State{Operands: []*ir.Value{condition}, Regions: regions})
}

func isNever(condition *ir.Value) bool {
	value, known := arith.IntOf(condition)
	return known && value == 0
}
