package llvm

import (
	"errors"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/ir"
)

func (k *kernel) translateControl(op *ir.Op) error {
	if op.Def() != scf.ForOp && op.Def() != scf.IfOp {
		return errForeign
	}
	if slices.ContainsFunc(op.Results(), isMemRef) {
		return errors.New("cannot yield a memref in a kernel")
	}
	if op.Def() == scf.ForOp {
		k.assign(op.Results(), k.loop(scf.For{Op: op}))
	} else {
		k.assign(op.Results(), k.branch(scf.If{Op: op}))
	}
	return nil
}

func isMemRef(v *ir.Value) bool {
	_, ok := v.Type().(ir.MemRefType)
	return ok
}

// loop puts the test at the bottom, and at the top too unless the loop is known to run.
func (k *kernel) loop(op scf.For) []value {
	lower, upper, step, inits := k.get(op.Lower()), k.get(op.Upper()), k.get(op.Step()), k.registersOf(op.Inits())
	run := func() []value {
		return k.repeat(append([]value{lower}, inits...), func(state []value) ([]value, value) {
			k.assign(op.Body().Args(), state)
			yielded := k.translateBlock(op.Body())
			next := k.op("add nsw", state[0], step)
			return append([]value{next}, yielded...), k.icmp("slt", next, upper)
		})[1:]
	}
	from, fromKnown := arith.IntOf(op.Lower())
	if to, toKnown := arith.IntOf(op.Upper()); fromKnown && toKnown && from < to {
		return run()
	}
	return k.when(k.icmp("slt", lower, upper), inits, run)
}

func (k *kernel) branch(op scf.If) []value {
	then := func() []value { return k.translateBlock(op.Then()) }
	if op.Else() == nil {
		return k.when(k.get(op.Condition()), nil, then)
	}
	return k.either(k.get(op.Condition()), then, func() []value { return k.translateBlock(op.Else()) })
}

func (k *kernel) translateThreads(op *ir.Op) error {
	switch op.Def() {
	case gpu.ThreadIDOp:
		k.position(gpu.ID{Op: op}, k.config.Block, k.machine.threadID)
	case gpu.BlockIDOp:
		k.position(gpu.ID{Op: op}, k.config.Grid, k.machine.blockID)
	case gpu.BarrierOp:
		k.machine.barrier()
	case convir.WaveBarrierOp:
		k.machine.waveBarrier()
	case gpu.ShuffleOp:
		k.exchange(gpu.Exchange{Op: op})
	case convir.UniformOp:
		k.set(op.Result(0), k.mapWords(k.get(op.Operand(0)), k.machine.readFirstLane))
	default:
		return errForeign
	}
	return nil
}

func (k *kernel) position(op gpu.ID, sizes [3]int, read func(gpu.Dim) value) {
	if sizes[op.Dim()] == 1 {
		k.set(op.Result(0), k.index.one().int(0))
		return
	}
	k.set(op.Result(0), k.cast("zext", read(op.Dim()), k.index))
}

// below reads a special register that is known to be less than limit.
func (b *builder) below(limit int, intrinsic string) value {
	b.unit.declare("declare i32 @llvm." + intrinsic + "()")
	return b.emit(i32.one(), "call range(i32 0, %d) i32 @llvm.%s()", limit, intrinsic)
}

func (k *kernel) exchange(op gpu.Exchange) {
	self, source, width := k.machine.laneID(), k.get(op.Operand(1)), k.get(op.Operand(2))
	if step, ok := map[gpu.ShuffleMode]string{gpu.Xor: "xor", gpu.Up: "sub", gpu.Down: "add"}[op.Mode()]; ok {
		source = k.op(step, self, source)
	}
	valid := k.icmp("ult", source, width)
	source = k.choose(valid, source, self)
	k.set(op.Result(1), valid)
	k.registers[op.Result(0)] = each(k.registers[op.Operand(0)], func(r value) value {
		return k.mapWords(r, func(word value) value { return k.machine.readLane(word, source, width) })
	})
}
