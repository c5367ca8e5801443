package convir

import (
	"cmp"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

const maxArrivals = 1<<20 - 1

// MBarrierInitOp defines convir.mbarrier_init.
var MBarrierInitOp = signature.Define(ir.OpDef{
	Name:     "convir.mbarrier_init",
	Doc:      "Makes 8 bytes of workgroup memory a barrier whose phase ends after `count` arrivals.",
	Example:  `"convir.mbarrier_init"(%bar, %j) {count = 1} : (` + exampleBarrier + `) -> ()`,
	Operands: 2,
}, func(op *ir.Op) error {
	return cmp.Or(signature.Operands(op, signature.Shared, signature.Index), signature.Range(op, "count", 1, maxArrivals, 1))
})

// MBarrierInit makes a barrier whose phase ends after count arrivals.
func MBarrierInit(b *ir.Builder, barrier Place, count int) {
	b.Create(MBarrierInitOp, ir.State{Operands: barrier.operands(), Attrs: ir.Attrs{"count": number(count)}})
}

// MBarrierArriveOp defines convir.mbarrier_arrive.
var MBarrierArriveOp = signature.Define(ir.OpDef{
	Name:     "convir.mbarrier_arrive",
	Doc:      "Arrives at a barrier. An optional third operand gives bytes of copies that the phase must also wait for.",
	Example:  `"convir.mbarrier_arrive"(%bar, %j, %bytes) : (` + exampleBarrier + `, index) -> ()`,
	Operands: ir.Variadic,
}, func(op *ir.Op) error {
	if op.NumOperands() > 2 {
		return signature.Operands(op, signature.Shared, signature.Index, signature.Integer)
	}
	return signature.Operands(op, signature.Shared, signature.Index)
})

// MBarrierArrive arrives at a barrier. Unless expectBytes is nil, the phase also waits for copies of so many bytes.
func MBarrierArrive(b *ir.Builder, barrier Place, expectBytes *ir.Value) {
	operands := barrier.operands()
	if expectBytes != nil {
		operands = append(operands, expectBytes)
	}
	b.Create(MBarrierArriveOp, ir.State{Operands: operands})
}

// MBarrierWaitOp defines convir.mbarrier_wait.
var MBarrierWaitOp = signature.Define(ir.OpDef{
	Name:     "convir.mbarrier_wait",
	Doc:      "Waits until the barrier's phase of this parity, 0 or 1, has ended.",
	Example:  `"convir.mbarrier_wait"(%bar, %j, %parity) : (` + exampleBarrier + `, index) -> ()`,
	Operands: 3,
}, func(op *ir.Op) error {
	return signature.Operands(op, signature.Shared, signature.Index, signature.Integer)
})

// MBarrierWait waits until the phase of this parity has ended. The parity is 0 or 1, of any integer type.
func MBarrierWait(b *ir.Builder, barrier Place, parity *ir.Value) {
	b.Create(MBarrierWaitOp, ir.State{Operands: barrier.operands(parity)})
}

// The fences, and the ops that order a kernel with its neighbours in the stream.
var (
	FenceMBarrierInitOp = defineBare("convir.fence_mbarrier_init", "Makes earlier `mbarrier_init`s visible to asynchronous copies.")
	FenceProxyOp        = defineBare("convir.fence_proxy", "Orders the thread's accesses to workgroup memory with those of asynchronous copies and `wgmma`.")
	GridWaitOp          = defineBare("convir.grid_wait",
		"Waits until the kernel before this one has finished. A kernel that has it may be started early, and touches no global memory before it.")
	GridReleaseOp = defineBare("convir.grid_release", "Lets the next kernel start early, once every block has got here or ended.")
)

// FenceMBarrierInit makes new barriers visible to asynchronous copies.
func FenceMBarrierInit(b *ir.Builder) { b.Create(FenceMBarrierInitOp, ir.State{}) }

// FenceProxy orders ordinary accesses to workgroup memory with asynchronous ones.
func FenceProxy(b *ir.Builder) { b.Create(FenceProxyOp, ir.State{}) }

// WaveBarrierOp defines convir.wave_barrier.
var WaveBarrierOp = defineBare("convir.wave_barrier", "Makes each lane's earlier stores to workgroup memory visible to the rest of its wave.")

// SetRegistersOp defines convir.set_registers.
var SetRegistersOp = signature.Define(ir.OpDef{
	Name:    "convir.set_registers",
	Doc:     "Gives up registers, or with `increase` waits for more, so that each thread of the warpgroup has `count`.",
	Example: `"convir.set_registers"() {count = 232, increase} : () -> ()`,
	Flags:   []string{"increase"},
}, func(op *ir.Op) error { return signature.Range(op, "count", 24, 256, 8) })

// SetRegisters changes how many registers each thread of the warpgroup has.
func SetRegisters(b *ir.Builder, count int, increase bool) {
	b.Create(SetRegistersOp, ir.State{Attrs: ir.Attrs{"count": number(count), "increase": signature.Flag(increase)}})
}

// UniformOp defines convir.uniform.
var UniformOp = signature.Define(ir.OpDef{
	Name:    "convir.uniform",
	Doc:     "The operand of the wave's first lane, which the compiler then knows to be the same in all. Every lane must be active.",
	Example: `%wave = "convir.uniform"(%i) : (index) -> index`,
	Traits:  ir.Pure, Operands: 1, Results: 1,
}, func(op *ir.Op) error {
	return cmp.Or(signature.Operands(op, signature.Index), signature.Results(op, signature.Index))
})
