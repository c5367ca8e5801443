package llvm

import (
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/ir"
)

var bareInstructions = map[*ir.OpDef]string{
	convir.FenceProxyOp:        "fence.proxy.async.shared::cta;",
	convir.FenceMBarrierInitOp: "fence.mbarrier_init.release.cluster;",
	convir.GridWaitOp:          "griddepcontrol.wait;",
	convir.GridReleaseOp:       "griddepcontrol.launch_dependents;",
	convir.WGMMAFenceOp:        "wgmma.fence.sync.aligned;",
	convir.WGMMACommitOp:       "wgmma.commit_group.sync.aligned;",
}

// translateHopper spells each op as one instruction: few of them have an intrinsic in every supported release of LLVM.
func (m nvptxMachine) translateHopper(op *ir.Op) error {
	if text, ok := bareInstructions[op.Def()]; ok {
		m.run(text)
		return nil
	}
	address := func() value { return m.asNumber(m.place(op, 0)) }
	switch op.Def() {
	case convir.PrefetchMapOp:
		m.run("prefetch.tensormap [$0];", m.registers[op.Operand(0)]...)
	case convir.TMALoadOp:
		m.tensorCopy(op)
	case convir.MBarrierInitOp:
		m.run(fmt.Sprintf("mbarrier.init.shared::cta.b64 [$0], %d;", op.IntAttr("count")), address())
	case convir.MBarrierArriveOp:
		if op.NumOperands() > 2 {
			m.run("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", address(), m.word(op.Operand(2)))
		} else {
			m.run("mbarrier.arrive.shared::cta.b64 _, [$0];", address())
		}
	case convir.MBarrierWaitOp:
		try := ptx{text: "mbarrier.try_wait.parity.shared::cta.b64 $0, [$1], $2;", results: []typ{i1.one()}, inputs: []value{address(), m.word(op.Operand(2))}}
		m.repeat(nil, func([]value) ([]value, value) { return nil, m.opInt("xor", m.inline(try)[0], 1) })
	case convir.SetRegistersOp:
		direction := map[bool]string{true: "inc", false: "dec"}[op.Attr("increase") != nil]
		m.run(fmt.Sprintf("setmaxnreg.%s.sync.aligned.u32 %d;", direction, op.IntAttr("count")))
	case convir.MatrixDescriptorOp:
		m.set(op.Result(0), m.matrixDescriptor(op, address()))
	case convir.WGMMAOp:
		m.wgmma(convir.WarpgroupMMA{Op: op})
	case convir.WGMMAWaitOp:
		m.run(fmt.Sprintf("wgmma.wait_group.sync.aligned %d;", op.IntAttr("pending")))
		for i, v := range op.Operands() {
			m.registers[op.Result(i)] = m.pin(m.registers[v])
		}
	default:
		return errForeign
	}
	return nil
}

// pin passes registers through an empty instruction, so that LLVM moves neither their definitions below it nor their uses above.
func (m nvptxMachine) pin(registers []value) []value { return m.inline(ptx{updates: registers}) }

func (m nvptxMachine) tensorCopy(op *ir.Op) {
	coords, offsets := convir.TMACopy{Op: op}.Coords()
	inputs := slices.Concat(m.registers[op.Operand(0)], []value{m.asNumber(m.place(op, 1))}, each(coords, m.word))
	im2col := len(offsets) > 0
	text := fmt.Sprintf("cp.async.bulk.tensor.%dd.shared::cluster.global%s.mbarrier::complete_tx::bytes [$1], [$0, %s], [$%d]%s;",
		len(coords), suffixIf(im2col, ".im2col"), operands(2, len(coords)), len(inputs), suffixIf(im2col, ", "+operands(len(inputs)+1, len(offsets))))
	inputs = append(inputs, m.asNumber(m.place(op, 3)))
	m.run(text, append(inputs, each(offsets, func(v *ir.Value) value { return m.cast("trunc", m.word(v), i16) })...)...)
}

// matrixDescriptor packs the address and both strides, in units of 16 bytes, with the swizzle mode.
func (m nvptxMachine) matrixDescriptor(op *ir.Op, address value) value {
	const addressMask = 1<<18 - 1
	mode := map[int]int{128: 1, 64: 2, 32: 3}[op.IntAttr("swizzle")]
	layout := op.IntAttr("leading_bytes")>>4<<16 | op.IntAttr("stride_bytes")>>4<<32 | mode<<62
	return m.opInt("or disjoint", m.cast("zext", m.opInt("lshr", m.opInt("and", address, addressMask), 4), i64), int64(layout))
}

func (m nvptxMachine) wgmma(op convir.WarpgroupMMA) {
	p, acc := op.Product(), m.registers[op.Operand(2)]
	inputs := m.registersOf([]*ir.Value{op.Operand(0), op.Operand(1), op.Operand(3)})
	n, fromRegisters := len(acc), op.Operand(0).Type() != ir.I64
	a := fmt.Sprintf("$%d", n)
	if fromRegisters {
		a = operands(n, len(inputs)-2)
	}
	digit := map[bool]string{false: ", 0", true: ", 1"}
	options := suffixIf(ir.IsFloat(p.Elem), ", 1, 1") // the signs of A and B
	if ir.Bytes(p.Elem) == 2 {
		options += suffixIf(!fromRegisters, digit[p.TransposeA]) + digit[p.TransposeB]
	}
	last := n + len(inputs) - 1
	text := fmt.Sprintf("wgmma.mma_async.sync.aligned.m64n%dk%d.%s.%s.%[4]s %s, %s, $%d, $%d%s;", 2*n, 32/ir.Bytes(p.Elem),
		ptxFormat(ir.ElemOf(op.Result(0).Type())), ptxFormat(p.Elem), operands(0, n), a, last-1, last, options)
	m.registers[op.Result(0)] = m.inline(ptx{text: text, updates: acc, inputs: inputs})
}
