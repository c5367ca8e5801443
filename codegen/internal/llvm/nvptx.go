package llvm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

type nvptxMachine struct{ *kernel }

// workgroupMemory is sized by the launch: a static array could not pass 48 KiB. Swizzled tiles need the alignment.
func (m nvptxMachine) workgroupMemory() value {
	shared := value{pointer(sharedSpace), "@shared$memory"}
	addOnce(&m.unit.globals, shared.ref+" = external addrspace(3) global [0 x i8], align 1024")
	return shared
}

// finish uses annotations, which newer releases of LLVM turn into their attributes.
func (m nvptxMachine) finish(params []string) {
	annotate := func(key, setting string) {
		m.unit.annotate("nvvm.annotations", m.unit.node("ptr @%s, !%q, %s", m.fn.Symbol, key, setting))
	}
	for d, size := range m.config.Block {
		annotate("maxntid"+gpu.Dim(d).String(), int32s(size).String())
	}
	// ptxas obeys setmaxnreg only if it can tell how many registers the kernel starts with.
	if blocks := m.config.BlocksPerUnit; blocks > 0 || m.uses(convir.SetRegistersOp) {
		annotate("minctasm", int32s(max(blocks, 1)).String())
	}
	var maps []value
	for i, p := range m.fn.Params() {
		if p.Type == convir.TensorMapType {
			maps = append(maps, int32s(i+1))
		}
	}
	if maps != nil {
		annotate("grid_constant", m.unit.node("%s", list(maps)))
	}
	m.unit.functions = append(m.unit.functions, m.define(fmt.Sprintf(`ptx_kernel void @%s(%s) convergent nounwind`, m.fn.Symbol, strings.Join(params, ", "))))
}

const specialRegister = "nvvm.read.ptx.sreg."

func (m nvptxMachine) threadID(d gpu.Dim) value {
	return m.below(m.config.Block[d], specialRegister+"tid."+d.String())
}
func (m nvptxMachine) blockID(d gpu.Dim) value {
	return m.below(m.config.Grid[d], specialRegister+"ctaid."+d.String())
}
func (m nvptxMachine) laneID() value { return m.below(m.unit.Target.Wave, specialRegister+"laneid") }
func (m nvptxMachine) barrier()      { m.call(void, "nvvm.barrier0") }
func (m nvptxMachine) waveBarrier()  { m.call(void, "nvvm.bar.warp.sync", int32s(-1)) }

func (m nvptxMachine) readLane(word, lane, width value) value {
	wave := m.unit.Target.Wave
	members := m.op("lshr", int32s(-1), m.op("sub", int32s(wave), width))
	return m.call(i32.one(), "nvvm.shfl.sync.idx.i32", members, word, lane, int32s(wave-1))
}

func (m nvptxMachine) readFirstLane(word value) value {
	return m.readLane(word, int32s(0), int32s(m.unit.Target.Wave))
}

func (nvptxMachine) hasArithmetic(t ir.FloatType) bool { return t == ir.F16 || t == ir.BF16 }

// ptx is an instruction that LLVM has no intrinsic for. Its text numbers the results, then the inputs.
type ptx struct {
	text    string
	results []typ
	updates []value // instead of results: registers that are both read and written
	inputs  []value
	pure    bool // it neither writes memory nor reads any that changes
}

func (m nvptxMachine) inline(p ptx) []value {
	results := append(p.results, each(p.updates, typeOf)...)
	constraints := append(
		each(results, func(t typ) string { return "=" + registerClass(t) }),
		each(p.inputs, func(v value) string { return registerClass(v.typ) })...)
	for i := range p.updates {
		constraints = append(constraints, strconv.Itoa(i))
	}
	kind, attributes := "", "nounwind memory(none)"
	if !p.pure {
		kind, attributes, constraints = "sideeffect ", "nounwind", append(constraints, "~{memory}")
	}
	t := structOf(results)
	return m.fields(m.emit(t, `call %v asm %s"%s", "%s"(%s) convergent %s`,
		t, kind, p.text, strings.Join(constraints, ","), list(slices.Concat(p.inputs, p.updates)), attributes), results)
}

func registerClass(t typ) string {
	if t.elem == f32 {
		return "f"
	}
	return map[int]string{1: "b", 16: "h", 32: "r", 64: "l"}[t.bits()]
}

// run adds an instruction that has effects and no results.
func (m nvptxMachine) run(text string, inputs ...value) { m.inline(ptx{text: text, inputs: inputs}) }

// operands spells a brace list of n operands of inline assembly.
func operands(first, n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = "$" + strconv.Itoa(first+i)
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// asNumber returns an address as inline assembly takes it: 32 bits for shared memory.
func (m nvptxMachine) asNumber(address value) value {
	if address.typ == pointer(sharedSpace) {
		return m.cast("ptrtoint", address, i32)
	}
	return address
}

// predicated cuts an access into the widest parts that its alignment allows, and has move spell
// each as one predicated instruction. It returns v with the registers that move gave back.
func (m nvptxMachine) predicated(at address, v value, move func(form string, base value, offset int, registers []value) []value) value {
	const widest, immediateReach = 16, 1 << 23
	if at.offset < -immediateReach || at.offset > immediateReach {
		at.base, at.offset = m.pointerTo(at.memory), 0
	}
	bytes := v.typ.bits() / 8
	width := min(bytes&-bytes, at.align, widest)
	unit := integer(8 * min(width, 4))
	view, perAccess := unit.times(8*bytes/unit.bits), 8*width/unit.bits
	form := ".b" + strconv.Itoa(unit.bits)
	if perAccess > 1 {
		form = ".v" + strconv.Itoa(perAccess) + form
	}
	base, register := m.asNumber(at.base), integer(max(unit.bits, 16))
	var moved []lane
	for group := range slices.Chunk(lanesIn(m.bitcast(v, view), view), perAccess) {
		registers := each(group, func(l lane) value { return m.cast("zext", m.gather([]lane{l}), register) })
		for _, r := range move(form, base, at.offset, registers) {
			moved = append(moved, lane{register: m.cast("trunc", r, unit), view: unit.one()})
		}
		at.offset += width
	}
	if moved == nil {
		return v
	}
	return m.bitcast(m.gather(moved), v.typ)
}

func stateSpace(at address) string {
	switch {
	case at.base.typ == pointer(sharedSpace):
		return "shared"
	case at.invariant:
		return "global.nc"
	}
	return "global"
}

func (m nvptxMachine) guardedLoad(condition value, from address, otherwise value) value {
	return m.predicated(from, otherwise, func(form string, base value, offset int, registers []value) []value {
		n := len(registers)
		text := fmt.Sprintf("@$%d ld.%s%s %s, [$%d+%d];", n, stateSpace(from), form, operands(0, n), n+1, offset)
		return m.inline(ptx{text: text, updates: registers, inputs: []value{condition, base}, pure: from.invariant})
	})
}

func (m nvptxMachine) guardedStore(condition value, to address, v value) {
	m.predicated(to, v, func(form string, base value, offset int, registers []value) []value {
		text := fmt.Sprintf("@$0 st.%s%s [$1+%d], %s;", stateSpace(to), form, offset, operands(2, len(registers)))
		m.run(text, append([]value{condition, base}, registers...)...)
		return nil
	})
}

func (m nvptxMachine) translateOwn(op *ir.Op) error {
	switch op.Def() {
	case nvgpu.LdMatrixOp:
		m.loadMatrix(op)
	case nvgpu.MMASyncOp, convir.MMASyncOp:
		return m.mmaSync(op)
	case nvgpu.AsyncCopyOp:
		m.asyncCopy(op)
	case nvgpu.AsyncCreateGroupOp:
		m.call(void, "nvvm.cp.async.commit.group")
	case nvgpu.AsyncWaitOp:
		m.call(void, "nvvm.cp.async.wait.group", int32s(op.IntAttr("numGroups")))
	default:
		if m.unit.Target.Has(target.TensorCopy) {
			return m.translateHopper(op)
		}
		return errForeign
	}
	return nil
}

// word returns an integer of any type as an i32.
func (m nvptxMachine) word(v *ir.Value) value {
	if v.Type() == ir.I1 {
		return m.cast("zext", m.get(v), i32)
	}
	return m.resize("sext", m.get(v), i32)
}

func suffixIf(on bool, suffix string) string {
	if on {
		return suffix
	}
	return ""
}

func (m nvptxMachine) loadMatrix(op *ir.Op) {
	tiles := slices.Repeat([]typ{i32.one()}, op.IntAttr("numTiles"))
	name := fmt.Sprintf("nvvm.ldmatrix.sync.aligned.m8n8.x%d%s.b16.p3", len(tiles), suffixIf(op.IntAttr("transpose") != 0, ".trans"))
	view := m.grain(m.natural(op.Result(0).Type()))
	words := m.fields(m.call(structOf(tiles), name, m.place(op, 0)), tiles)
	m.setLanes(op.Result(0), slices.Concat(each(words, func(word value) []lane { return lanesIn(word, view) })...))
}

// ptxFormat is how PTX spells the type of a matrix's elements.
func ptxFormat(elem ir.Type) string {
	if name, ok := map[ir.Type]string{ir.I8: "s8", ir.I32: "s32", ir.F8E4M3FN: "e4m3", ir.F8E5M2: "e5m2"}[elem]; ok {
		return name
	}
	return elem.String()
}

func (m nvptxMachine) mmaSync(op *ir.Op) error {
	in, err := m.instruction(target.MMASync, op)
	if err != nil {
		return err
	}
	factors, acc := m.registersOf(op.Operands()[:2]), m.registers[op.Operand(2)]
	shape, format, results := fmt.Sprintf("m16n8k%d.row.col.", in.K), ptxFormat(in.Elem), each(acc, typeOf)
	if op.Def() == convir.MMASyncOp {
		text := fmt.Sprintf("mma.sync.aligned.%sf32.%s.%[2]s.f32 %s, %s, %s, %s;", shape, format, operands(0, 4), operands(4, 4), operands(8, 2), operands(10, 4))
		m.registers[op.Result(0)] = m.inline(ptx{text: text, results: results, inputs: append(factors, acc...), pure: true})
		return nil
	}
	if in.Elem == ir.F16 {
		format, factors = "f32.f32", each(factors, func(r value) value { return m.bitcast(r, half.times(2)) })
	}
	m.registers[op.Result(0)] = m.fields(m.call(structOf(results), "nvvm.mma."+shape+format, append(factors, acc...)...), results)
	return nil
}

func (m nvptxMachine) asyncCopy(op *ir.Op) {
	size, caches := ir.Bytes(ir.ElemOf(op.Operand(0).Type())), "ca"
	if op.Attr("bypassL1") != nil {
		caches = "cg"
	}
	name := fmt.Sprintf("nvvm.cp.async.%s.shared.global.%d", caches, size*op.IntAttr("dstElements"))
	args := []value{m.place(op, 0), m.place(op, 2)}
	if op.NumOperands() > 4 {
		name, args = name+".s", append(args, m.opInt("mul", m.word(op.Operand(4)), int64(size)))
	}
	m.call(void, name, args...)
}
