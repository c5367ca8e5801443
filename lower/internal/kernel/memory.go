package kernel

import (
	"math"

	"github.com/convir/convir/dialects/amdgpu"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/target"
)

// BaseAlignment is what the start of every Memory is aligned to, in bytes.
const BaseAlignment = 16

// Memory is a flat array in global or shared memory.
type Memory struct {
	Ref   *ir.Value
	Elem  ir.Type
	Len   int
	param *Param // nil in shared memory
	// origin is the offset that Load and Store give for the first element.
	origin affine.Expr
}

// Global returns a buffer, which thereby becomes an argument of the kernel.
func (k *Builder) Global(b *fuse.Buffer) Memory {
	m, ok := k.memories[b]
	if !ok {
		m = Memory{Elem: b.Elem, Len: b.Len, param: &Param{Buffer: b}}
		m.Ref = k.addParam(m.param, ir.MemRef(b.Elem, b.Len))
		k.memories[b] = m
	}
	return m
}

// Redirect makes formulas and stores find b in shared memory, where m holds its elements from origin on.
func (k *Builder) Redirect(b *fuse.Buffer, m Memory, origin affine.Expr) {
	m.origin = origin
	k.memories[b] = m
}

// TensorMap returns a descriptor of a buffer for the tensor memory accelerator to read through.
func (k *Builder) TensorMap(b *fuse.Buffer, layout convir.MapLayout) *ir.Value {
	return k.addParam(&Param{Buffer: b, Map: &layout}, convir.TensorMapType)
}

func (k *Builder) addParam(p *Param, t ir.Type) *ir.Value {
	k.kernel.Params = append(k.kernel.Params, p)
	return k.kernel.Body.AddArg(t)
}

// Shared returns n elements of the block's shared memory, from a byte offset on. Arrays may overlap.
func (k *Builder) Shared(elem ir.Type, n, byteOffset int) Memory {
	if k.kernel.Shared == nil {
		k.kernel.Shared = ir.NewBlock(gpu.Shared(ir.I8, 0)).Arg(0)
	}
	k.kernel.SharedBytes = max(k.kernel.SharedBytes, byteOffset+n*ir.Bytes(elem))
	return Memory{Ref: k.Op(memref.ViewOp, gpu.Shared(elem, n), k.kernel.Shared, k.Index(affine.Const(byteOffset))), Elem: elem, Len: n}
}

// Scratch places a buffer in the block's shared memory, so that formulas can read it there.
func (k *Builder) Scratch(b *fuse.Buffer, byteOffset int) {
	k.memories[b] = k.Shared(b.Elem, b.Len, byteOffset)
}

// accessWidth returns how many of n elements at offset one instruction can move.
func (k *Builder) accessWidth(m Memory, offset affine.Expr, n int) int {
	if k.Target.Vendor == target.Host {
		return n // no alignment is needed
	}
	return affine.GCD(affine.GCD(offset.Alignment(), n), max(k.Target.VectorBytes/ir.Bytes(m.Elem), 1))
}

func alignmentBytes(m Memory, offset affine.Expr) int {
	return affine.GCD(offset.Alignment()*ir.Bytes(m.Elem), BaseAlignment)
}

// Load returns n consecutive elements, or zeros where a bound fails.
func (k *Builder) Load(m Memory, offset affine.Expr, n int, bounds ...fuse.Bound) *ir.Value {
	condition := k.Holds(bounds...)
	if condition != nil && isNever(condition) {
		return k.Zeros(m.Elem, n)
	}
	offset = offset.Sub(m.origin)
	width := k.accessWidth(m, offset, n)
	t := ir.Vector(m.Elem, width)
	var parts []*ir.Value
	for start := 0; start < n; start += width {
		var part *ir.Value
		switch at := offset.Plus(start); {
		case k.checksRange(m, t):
			part = amdgpu.BufferLoad(k.Builder, t, m.Ref, k.offsetOrMiss(m, at, condition), nil)
		case condition == nil:
			part = vector.Load(k.Builder, width, m.Ref, k.Index(at), alignmentBytes(m, at))
		default:
			part = vector.MaskedLoad(k.Builder, m.Ref, k.Index(at), k.Splat(condition, width), k.Zeros(m.Elem, width), alignmentBytes(m, at))
		}
		if m.param != nil && !m.param.Writes {
			part = k.Once(part)
		}
		parts = append(parts, part)
	}
	return k.Concat(parts...)
}

// Store writes the elements of v one after the other, where all bounds hold.
func (k *Builder) Store(m Memory, offset affine.Expr, v *ir.Value, bounds ...fuse.Bound) {
	if m.param != nil {
		m.param.Writes = true
	}
	condition := k.Holds(bounds...)
	if condition != nil && isNever(condition) {
		return
	}
	offset = offset.Sub(m.origin)
	width := k.accessWidth(m, offset, Len(v))
	for start := 0; start < Len(v); start += width {
		switch at, part := offset.Plus(start), k.Slice(v, start, width); {
		case k.checksRange(m, part.Type().(ir.VectorType)):
			amdgpu.BufferStore(k.Builder, part, m.Ref, k.offsetOrMiss(m, at, condition), nil)
		case condition == nil:
			vector.Store(k.Builder, part, m.Ref, k.Index(at), alignmentBytes(m, at))
		default:
			vector.MaskedStore(k.Builder, part, m.Ref, k.Index(at), k.Splat(condition, width), alignmentBytes(m, at))
		}
	}
}

// checksRange reports whether the hardware itself can drop an access to m, which spares a branch.
func (k *Builder) checksRange(m Memory, access ir.VectorType) bool {
	return k.Target.Has(target.BufferLoads) && m.param != nil && m.param.Buffer.Literal == nil &&
		m.param.Buffer.Bytes() <= math.MaxInt32 && ir.Bits(access.Elem()) >= 8
}

// offsetOrMiss returns offset as an i32, or where condition fails, one that lies about 3 GiB into m.
//
// LLVM moves a positive constant into the instruction even if that leaves a negative register, which the range
// check takes for a huge one. So no negative sum is formed here that LLVM could measure another offset from.
func (k *Builder) offsetOrMiss(m Memory, offset affine.Expr, condition *ir.Value) *ir.Value {
	constant := offset.Constant()
	varying := offset.Plus(-constant)
	if lo, hi, _ := varying.Range(); lo < 0 {
		// A minimum that changes nothing keeps LLVM from taking the sum apart again.
		varying, constant = k.Variable(k.indexOp(arith.MinUIOp, k.Index(varying.Plus(-lo)), hi-lo), hi-lo+1), constant+lo
	}
	gibibyte := 1 << 30 / ir.Bytes(m.Elem)
	if condition != nil && max(constant, -constant) >= gibibyte/2 { // added to a miss, it could make a hit
		varying, constant = varying.Plus(constant), 0
	}
	number := func(n int) *ir.Value { return k.Once(arith.Int(k.Builder, ir.I32, n)) }
	at := k.Op(arith.IndexCastOp, ir.I32, k.Index(varying))
	if condition != nil {
		at = k.Op(arith.SelectOp, ir.I32, condition, at, number(-gibibyte))
	}
	if constant == 0 {
		return at
	}
	return k.Op(arith.AddIOp, ir.I32, at, number(constant))
}

// CopyView starts to copy n elements, of 4, 8 or 16 bytes together, to shared memory. The
// formula is one that Points has placed; if it is not a contiguous view, the copy goes through registers.
func (k *Builder) CopyView(to Memory, toOffset affine.Expr, view fuse.Formula, n int) {
	load, bounds, isView := fuse.AsView(view)
	start, bounds, contiguous := Contiguous(load.Offset, bounds, n)
	if !isView || !contiguous || start.Alignment()%n != 0 {
		k.Store(to, toOffset, k.Eval(view, n))
		return
	}
	from := k.Global(load.Buffer)
	var count *ir.Value
	if condition := k.Holds(bounds...); condition != nil {
		count = k.Op(arith.SelectOp, ir.Index, condition, k.Index(affine.Const(n)), k.Index(affine.Const(0)))
	}
	nvgpu.AsyncCopy(k.Builder, to.Ref, k.Index(toOffset), from.Ref, k.Index(start), n, count, n*ir.Bytes(from.Elem) == 16)
}

// CommitCopies closes the group of copies started since the last call.
func (k *Builder) CommitCopies() { nvgpu.AsyncCreateGroup(k.Builder) }

// AwaitCopies closes a group like CommitCopies, then waits until at most pending groups of this thread are under way.
func (k *Builder) AwaitCopies(pending int) {
	nvgpu.AsyncWait(k.Builder, nvgpu.AsyncCreateGroup(k.Builder), pending)
}
