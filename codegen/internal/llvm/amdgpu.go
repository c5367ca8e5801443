package llvm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/amdgpu"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

type amdgpuMachine struct{ branching }

// isRDNA tells gfx10 and later from gfx9, whose waves have 64 lanes.
func (m amdgpuMachine) isRDNA() bool { return m.unit.Target.Wave == 32 }

func (m amdgpuMachine) workgroupMemory() value {
	lds := value{pointer(sharedSpace), "@" + m.fn.Symbol + ".lds"}
	m.unit.globals = append(m.unit.globals, fmt.Sprintf("%s = internal addrspace(3) global [%d x i8] poison, align 16", lds.ref, m.fn.SharedBytes()))
	return lds
}

// unusedInputs are what a kernel would be handed, in registers and as hidden arguments, unless it declines them.
var unusedInputs = []string{
	"dispatch-ptr", "dispatch-id", "queue-ptr", "implicitarg-ptr", "heap-ptr", "hostcall-ptr", "multigrid-sync-arg",
	"default-queue", "completion-action", "lds-kernel-id", "flat-scratch-init", "cluster-id-x", "cluster-id-y", "cluster-id-z",
}

func (m amdgpuMachine) finish(params []string) {
	t := m.unit.Target
	attributes := []string{fmt.Sprintf(`convergent nounwind "target-cpu"=%q "amdgpu-flat-work-group-size"="%d,%[2]d"`, t.CPU, m.threads())}
	// Given the unsigned dot products, LLVM gathers sums of byte products into dots, and mistakes other ops in the chain for additions.
	attributes = append(attributes, `"target-features"="-dot7-insts"`)
	if blocks := m.config.BlocksPerUnit; blocks > 0 {
		simds := 4
		if m.isRDNA() {
			simds = 2
		}
		waves := blocks * ((m.threads() + t.Wave - 1) / t.Wave)
		attributes = append(attributes, fmt.Sprintf(`"amdgpu-waves-per-eu"="%d"`, (waves+simds-1)/simds))
	}
	// Where there is one register file, accumulators are best kept in ordinary registers, which need no moves.
	if t.Registers > 256 {
		attributes = append(attributes, `"amdgpu-agpr-alloc"="0" "amdgpu-no-agpr"`)
	}
	unused := slices.Clone(unusedInputs)
	for d := gpu.Y; d <= gpu.Z; d++ {
		if m.config.Block[d] == 1 {
			unused = append(unused, "workitem-id-"+d.String())
		}
		if m.config.Grid[d] == 1 {
			unused = append(unused, "workgroup-id-"+d.String())
		}
	}
	attributes = append(attributes, each(unused, func(input string) string { return `"amdgpu-no-` + input + `"` })...)
	m.unit.annotate("llvm.module.flags", m.unit.node(`i32 1, !"amdhsa_code_object_version", i32 %d`, 100*m.unit.CodeObjectVersion))
	m.unit.functions = append(m.unit.functions,
		m.define(fmt.Sprintf("amdgpu_kernel void @%s(%s) %s", m.fn.Symbol, strings.Join(params, ", "), strings.Join(attributes, " "))))
}

func (m amdgpuMachine) threadID(d gpu.Dim) value {
	return m.below(m.config.Block[d], "amdgcn.workitem.id."+d.String())
}
func (m amdgpuMachine) blockID(d gpu.Dim) value {
	return m.below(m.config.Grid[d], "amdgcn.workgroup.id."+d.String())
}

func (m amdgpuMachine) barrier() {
	m.fenced("workgroup", func() {
		m.awaitLDS()
		m.call(void, "amdgcn.s.barrier")
	})
}

func (m amdgpuMachine) waveBarrier() {
	m.fenced("wavefront", func() { m.call(void, "amdgcn.wave.barrier") })
}

// awaitLDS waits for all of a wave's LDS accesses. A release fence should, but at the head of a loop
// LLVM drops its wait if nothing is outstanding on entry, and overlooks what the last turn stored.
func (m amdgpuMachine) awaitLDS() {
	// These set the LDS counter to zero, and the others to their largest.
	const beforeGFX11, onGFX11 = 0xc07f, 0xfc07
	switch chip := m.unit.Target.CPU; {
	case strings.HasPrefix(chip, "gfx12"):
		m.call(void, "amdgcn.s.wait.dscnt", i16.one().int(0))
	case strings.HasPrefix(chip, "gfx11"):
		m.call(void, "amdgcn.s.waitcnt", int32s(onGFX11))
	default:
		m.call(void, "amdgcn.s.waitcnt", int32s(beforeGFX11))
	}
}

// fenced puts a barrier between the fences that make it order LDS. Saying that they
// concern nothing else spares a cache invalidation, and lets global loads stay in flight.
func (m amdgpuMachine) fenced(scope string, barrier func()) {
	tag := "amdgpu-synchronize-as"
	if m.unit.Release < 22 {
		tag = "amdgpu-as"
	}
	onlyLDS := m.unit.node(`!%q, !"local"`, tag)
	m.do("fence syncscope(%q) release, !mmra %s", scope, onlyLDS)
	barrier()
	m.do("fence syncscope(%q) acquire, !mmra %s", scope, onlyLDS)
}

func (m amdgpuMachine) laneID() value {
	id := m.call(i32.one(), "amdgcn.mbcnt.lo", int32s(-1), int32s(0))
	if m.isRDNA() {
		return id
	}
	return m.call(i32.one(), "amdgcn.mbcnt.hi", int32s(-1), id)
}

func (m amdgpuMachine) readLane(word, lane, _ value) value {
	return m.call(i32.one(), "amdgcn.ds.bpermute", m.opInt("shl", lane, 2), word)
}

func (m amdgpuMachine) readFirstLane(word value) value {
	return m.intrinsic("amdgcn.readfirstlane", word)
}

func (amdgpuMachine) hasArithmetic(t ir.FloatType) bool { return t == ir.F16 }

func (m amdgpuMachine) translateOwn(op *ir.Op) error {
	switch op.Def() {
	case amdgpu.MFMAOp:
		return m.mfma(op)
	case amdgpu.WMMAOp:
		return m.wmma(op)
	case amdgpu.RawBufferLoadOp, amdgpu.RawBufferStoreOp:
		return m.bufferAccess(amdgpu.BufferAccess{Op: op})
	case amdgpu.SchedBarrierOp:
		m.call(void, "amdgcn.sched.barrier", int32s(0))
		return nil
	case convir.LaneDotOp:
		return m.laneDot(op)
	}
	return errForeign
}

func (m amdgpuMachine) laneDot(op *ir.Op) error {
	if !m.unit.Target.Has(target.DotProducts) {
		return errForeign
	}
	name, t := "amdgcn.sdot4", i32.one()
	if ir.ElemOf(op.Operand(0).Type()) == ir.F16 {
		name, t = "amdgcn.fdot2", half.times(2)
	}
	acc, clamp := m.get(op.Operand(2)), i1.one().int(0)
	m.set(op.Result(0), m.call(acc.typ, name, m.getAs(op.Operand(0), t), m.getAs(op.Operand(1), t), acc, clamp))
	return nil
}

// instruction finds the row of the target's table that a matrix op on A, B and C means.
func (k *kernel) instruction(family target.Family, op *ir.Op) (target.Instruction, error) {
	a, c := op.Operand(0).Type(), op.Operand(2).Type()
	for _, in := range k.unit.Target.Instructions(ir.ElemOf(a)) {
		if in.Family == family && in.A.Len == k.natural(a).lanes && in.D.Len == k.natural(c).lanes {
			return in, nil
		}
	}
	return target.Instruction{}, fmt.Errorf("multiplies %v into %v, for which %s has no such instruction", a, c, k.unit.Target.Name)
}

// amdFormat is how the names of AMD's matrix intrinsics spell an element type.
func amdFormat(elem ir.Type) string {
	switch elem {
	case ir.F8E4M3FN, ir.F8E4M3FNUZ:
		return "fp8.fp8"
	case ir.F8E5M2, ir.F8E5M2FNUZ:
		return "bf8.bf8"
	}
	return elem.String()
}

func (m amdgpuMachine) mfma(op *ir.Op) error {
	in, err := m.instruction(target.MFMA, op)
	if err != nil {
		return err
	}
	// Each generation spells its names, and types its operands, in its own way.
	t, format := m.natural(op.Operand(0).Type()), amdFormat(in.Elem)
	switch bits := t.bits(); {
	case t.elem == i8 && bits == 128:
		t, format = i32.times(4), "."+format
	case t.elem == i8 && bits == 64:
		t, format = i64.one(), "."+format
	case t.elem == i8:
		t = i32.one()
	case bits == 128:
		t, format = t.with(nativeFloat(in.Elem.(ir.FloatType))), "."+format
	case in.Elem == ir.F16:
		t = t.with(half)
	case in.Elem == ir.BF16 && bits == 64:
		format += ".1k"
	}
	acc, none := m.get(op.Operand(2)), int32s(0)
	name := fmt.Sprintf("amdgcn.mfma.%v.%dx%dx%d%s", in.Acc, in.M, in.N, in.K, format)
	m.set(op.Result(0), m.call(acc.typ, name, m.getAs(op.Operand(0), t), m.getAs(op.Operand(1), t), acc, none, none, none))
	return nil
}

func (m amdgpuMachine) wmma(op *ir.Op) error {
	in, err := m.instruction(target.WMMA, op)
	if err != nil {
		return err
	}
	t, format := m.natural(op.Operand(0).Type()), amdFormat(in.Elem)
	switch {
	case in.Elem == ir.F16:
		t = t.with(half)
	case t.elem == i8:
		t = m.packed(t)
	}
	a, b, acc := m.getAs(op.Operand(0), t), m.getAs(op.Operand(1), t), m.get(op.Operand(2))
	args := []value{a, b, acc}
	if in.Elem == ir.I8 {
		signed, clamp := i1.one().int(1), i1.one().int(0)
		format, args = "iu8", []value{signed, a, signed, b, acc, clamp}
	}
	name := fmt.Sprintf("amdgcn.wmma.%v.16x16x16.%s.%s.%s", in.Acc, format, acc.typ.suffix(), t.suffix())
	m.set(op.Result(0), m.call(acc.typ, name, args...))
	return nil
}

func (m amdgpuMachine) bufferAccess(op amdgpu.BufferAccess) error {
	array, index, uniform := op.Place()
	if op.NumResults() == 0 && m.memrefs[array].readOnly {
		return errReadOnly
	}
	size := ir.Bytes(ir.ElemOf(array.Type()))
	variable, constant := splitConstant(index)
	offset, scalarOffset := int32s((constant+op.IntAttr("indexOffset"))*size), int32s(0)
	if variable != nil {
		offset = m.op("add", m.scaled(variable, size), offset)
	}
	// LLVM moves a constant term into the instruction, but not every chip lets the rest be negative. A clamp keeps the sum whole.
	if variable != nil && subtracts(variable, maxSumDepth) {
		offset = m.intrinsic("umin", offset, int32s(bytesOf(array)))
	}
	if uniform != nil {
		scalarOffset = m.opInt("mul", m.get(uniform), int64(size))
	}
	place := []value{m.bufferResource(array), offset, scalarOffset, int32s(0)}

	stored := m.packed(m.inMemory(op.Value().Type()))
	t := i32.times(stored.bits() / wordBits)
	if stored.bits() < wordBits {
		t = integer(stored.bits()).one()
	}
	if op.NumResults() == 0 {
		m.call(void, "amdgcn.raw.ptr.buffer.store."+t.suffix(), append([]value{m.bitcast(m.toStore(op.Value()), t)}, place...)...)
	} else {
		m.setLoaded(op.Value(), m.bitcast(m.call(t, "amdgcn.raw.ptr.buffer.load."+t.suffix(), place...), stored))
	}
	return nil
}

const maxSumDepth = 12

// subtracts reports whether an index is a sum with a term that counts down, as that of a flipped filter is.
func subtracts(index *ir.Value, depth int) bool {
	op := index.Op()
	if op == nil || depth == 0 {
		return false
	}
	switch op.Def() {
	case arith.SubIOp:
		return true
	case arith.RemUIOp: // x+c - n*q, from which LLVM takes the c
		sum := op.Operand(0).Op()
		return sum != nil && sum.Def() == arith.AddIOp && ir.ConstantOf(sum.Operand(1)) != nil
	case arith.AddIOp, arith.MulIOp, arith.IndexCastOp, arith.IndexCastUIOp:
		return slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool {
			n, _ := arith.IntOf(v)
			return n < 0 && op.Def() == arith.MulIOp || subtracts(v, depth-1)
		})
	}
	return false
}

func bytesOf(array *ir.Value) int {
	t := array.Type().(ir.MemRefType)
	return t.Len() * ir.Bytes(t.Elem())
}

// scaled returns index times size. It scales within a select, where the shift merges with the sum before it.
func (m amdgpuMachine) scaled(index *ir.Value, size int) value {
	scale := func(v *ir.Value) value { return m.opInt("mul", m.get(v), int64(size)) }
	if op := index.Op(); op != nil && op.Def() == arith.SelectOp {
		return m.choose(m.get(op.Operand(0)), scale(op.Operand(1)), scale(op.Operand(2)))
	}
	return scale(index)
}

// bufferResource describes a whole memref to the buffer instructions, with range checks on.
func (m amdgpuMachine) bufferResource(array *ir.Value) value {
	const resourceSpace = 8
	flags := 0x00027000
	if m.isRDNA() {
		flags = 0x31027000
	}
	name, size := "amdgcn.make.buffer.rsrc.p8.p1", i64
	if m.unit.Release < 22 {
		size = i32
	}
	if m.unit.Release < 21 {
		name = "amdgcn.make.buffer.rsrc.p1"
	}
	bytes := size.one().int(int64(bytesOf(array)))
	return m.call(pointer(resourceSpace), name, m.pointerTo(m.memrefs[array]), i16.one().int(0), bytes, int32s(flags))
}
