package llvm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// Limits on a kernel.
const (
	maxLanes      = 4096
	maxThreads    = 1024
	maxGridHeight = 65535 // in y and in z, on a GPU

	argumentAlignment = 16
)

// machine is the part of the translator that differs between targets.
type machine interface {
	// workgroupMemory returns the address of the block's shared memory.
	workgroupMemory() value
	// finish wraps the translated body in a function of the unit.
	finish(params []string)

	threadID(gpu.Dim) value
	blockID(gpu.Dim) value
	barrier()
	waveBarrier()
	laneID() value
	// readLane returns another lane's i32. The first width lanes take part.
	readLane(word, lane, width value) value
	readFirstLane(word value) value

	// hasArithmetic reports whether sums, products and extremes in a 16-bit float format are single instructions.
	hasArithmetic(ir.FloatType) bool
	// guardedLoad reads a value like otherwise if the condition holds.
	guardedLoad(condition value, from address, otherwise value) value
	guardedStore(condition value, to address, v value)

	// translateOwn translates an op that only this target has, or returns errForeign.
	translateOwn(*ir.Op) error
}

// errForeign is how a part of the translator passes an op on to the next.
var errForeign = errors.New("not an op of this part")

// kernel translates one gpu.func.
type kernel struct {
	*builder
	machine machine
	fn      Kernel
	config  gpu.Config
	index   scalar

	registers map[*ir.Value][]value
	memrefs   map[*ir.Value]memory
	err       error // the first fault
}

func translateKernel(u *unit, fn Kernel) error {
	k := &kernel{builder: newBuilder(u), fn: fn, config: fn.Config(), registers: map[*ir.Value][]value{}, memrefs: map[*ir.Value]memory{}}
	k.index = integer(k.config.IndexBits)
	switch u.Target.Vendor {
	case target.AMD:
		k.machine = amdgpuMachine{branching{k}}
	case target.NVIDIA:
		k.machine = nvptxMachine{k}
	case target.Host:
		k.machine = hostMachine{branching{k}}
	}
	if err := k.checkFits(); err != nil {
		return fn.Locate(err)
	}
	params, err := k.bindParams()
	if err != nil {
		return fn.Locate(err)
	}
	k.translateBlock(fn.Body())
	k.do("ret void")
	k.machine.finish(params)
	return k.err
}

func (k *kernel) onGPU() bool { return k.unit.Target.Vendor != target.Host }

func (k *kernel) threads() int { return k.config.Block[0] * k.config.Block[1] * k.config.Block[2] }

func (k *kernel) uses(def *ir.OpDef) bool { return Uses(k.fn.Func, def) }

// Uses reports whether a kernel has an op of this kind.
func Uses(fn gpu.Func, def *ir.OpDef) bool {
	for op := range fn.Walk() {
		if op.Def() == def {
			return true
		}
	}
	return false
}

func (k *kernel) checkFits() error {
	t, grid, block := k.unit.Target, k.config.Grid, k.config.Block
	limit := 1
	if k.onGPU() {
		limit = maxThreads
	}
	switch {
	case slices.Max(block[:]) > limit || k.threads() > limit:
		return fmt.Errorf("has blocks of %s, but those of %s have at most %d thread(s)", ir.FormatShape(block[:]), t.Name, limit)
	case k.onGPU() && max(grid[1], grid[2]) > maxGridHeight:
		return fmt.Errorf("has a grid of %s, but %s allows %d in y and z", ir.FormatShape(grid[:]), t.Name, maxGridHeight)
	case k.onGPU() && k.fn.SharedBytes() > t.SharedBytes:
		return fmt.Errorf("needs %d bytes of workgroup memory, but %s has %d", k.fn.SharedBytes(), t.Name, t.SharedBytes)
	case t.Vendor == target.AMD && grid[0]*block[0] >= 1<<32:
		return fmt.Errorf("has %d threads along x, but %s allows fewer than 2^32", grid[0]*block[0], t.Name)
	}
	return nil
}

// globalSpace returns the address space of arguments and constants.
func (k *kernel) globalSpace() int {
	if k.onGPU() {
		return globalSpace
	}
	return genericSpace
}

// bindParams gives the kernel's arguments their values, and returns the function's parameters.
func (k *kernel) bindParams() ([]string, error) {
	// A kernel that starts early sees its inputs change until it has waited. Were they declared
	// invariant, both LLVM and ptxas would be free to read them before that.
	early := k.uses(convir.GridWaitOp)
	var params []string
	for i, p := range k.fn.Params() {
		arg, name := k.fn.Body().Arg(i), fmt.Sprintf("%%arg%d", i)
		switch t, isMemRef := p.Type.(ir.MemRefType); {
		case p.Type == convir.TensorMapType && k.unit.Target.Has(target.TensorCopy):
			k.registers[arg] = []value{{pointer(genericSpace), name}}
			params = append(params, "ptr byval([128 x i8]) align 64 "+name)
		case isMemRef && t.Space == nil && checkType(t) == nil:
			m := memory{base: value{pointer(k.globalSpace()), name}, readOnly: !p.Writes, invariant: !p.Writes && !early}
			k.memrefs[arg] = m
			access := ""
			if m.invariant {
				access = " readonly"
			}
			params = append(params, fmt.Sprintf("%v noalias%s align %d %s", m.base.typ, access, argumentAlignment, name))
		default:
			return nil, fmt.Errorf("parameter #%d is %v, which %s cannot pass to a kernel", i, p.Type, k.unit.Target.Name)
		}
	}
	if shared := k.fn.Shared(); shared != nil {
		k.memrefs[shared] = memory{base: k.machine.workgroupMemory()}
	}
	return params, nil
}

// translateBlock translates all but the terminator, and returns the registers of that one's operands.
func (k *kernel) translateBlock(block *ir.Block) []value {
	for op := block.First(); op != block.Last() && k.err == nil; op = op.Next() {
		if err := k.translate(op); k.err == nil {
			k.err = op.Locate(err)
		}
	}
	if k.err != nil {
		return each(k.registerTypes(block.Last().Operands()), typ.poison)
	}
	return k.registersOf(block.Last().Operands())
}

func (k *kernel) translate(op *ir.Op) error {
	for _, result := range op.Results() {
		if err := checkType(result.Type()); err != nil {
			return err
		}
	}
	for _, part := range [...]func(*ir.Op) error{
		k.translateArithmetic, k.translateVector, k.translateMemory, k.translateControl, k.translateThreads, k.machine.translateOwn,
	} {
		if err := part(op); !errors.Is(err, errForeign) {
			return err
		}
	}
	return fmt.Errorf("cannot be part of a kernel for %s", k.unit.Target.Name)
}

func checkType(t ir.Type) error {
	fits := ir.Bits(t) > 0 || t == nvgpu.Token
	switch t := t.(type) {
	case ir.VectorType:
		if t.Len() < 1 || t.Len() > maxLanes {
			return fmt.Errorf("has %v, but a vector in a kernel has 1 to %d elements", t, maxLanes)
		}
		fits = ir.Bits(t.Elem()) > 0
	case ir.MemRefType:
		fits = t.Layout == nil && ir.Bits(t.Elem()) > 0 && !slices.Contains(t.Shape(), ir.Dynamic)
	}
	if !fits {
		return fmt.Errorf("has the type %v, which a kernel cannot hold", t)
	}
	return nil
}
