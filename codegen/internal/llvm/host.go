package llvm

import (
	"fmt"
	"strings"

	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/ir"
)

// hostMachine runs a block as one thread. A kernel is the C function
//
//	void NAME(void **args, int64_t first, int64_t end, void *scratch)
//
// which runs the blocks from first up to end, numbered with x fastest.
type hostMachine struct{ branching }

func (hostMachine) workgroupMemory() value    { return value{pointer(genericSpace), "%scratch"} }
func (hostMachine) threadID(gpu.Dim) value    { return int32s(0) }
func (hostMachine) blockID(d gpu.Dim) value   { return value{i32.one(), "%" + d.String()} }
func (hostMachine) barrier()                  {}
func (hostMachine) waveBarrier()              {}
func (hostMachine) laneID() value             { return int32s(0) }
func (hostMachine) translateOwn(*ir.Op) error { return errForeign }

func (hostMachine) readLane(word, _, _ value) value { return word }
func (hostMachine) readFirstLane(word value) value  { return word }
func (hostMachine) hasArithmetic(ir.FloatType) bool { return false }

// finish makes the body a function of its own, since only a parameter can be declared free of aliases.
func (m hostMachine) finish(params []string) {
	t, body := m.unit.Target, "@"+m.fn.Symbol+".block"
	attributes := fmt.Sprintf(`nounwind "target-cpu"=%q "prefer-vector-width"="%d" "min-legal-vector-width"="%[2]d"`, t.CPU, 8*t.VectorBytes)
	all := strings.Join(append(params, "i32 %x", "i32 %y", "i32 %z", "ptr noalias align 64 %scratch"), ", ")

	b, ptr := newBuilder(m.unit), pointer(genericSpace)
	first, end := value{i64.one(), "%first"}, value{i64.one(), "%end"}
	b.when(b.icmp("slt", first, end), nil, func() []value {
		b.repeat([]value{first}, func(state []value) ([]value, value) {
			var args []value
			for i := range params {
				args = append(args, b.emit(ptr, "load ptr, %v", b.emit(ptr, "getelementptr ptr, ptr %%args, i64 %d", i)))
			}
			rest := state[0]
			for _, size := range m.config.Grid {
				args = append(args, b.cast("trunc", b.opInt("urem", rest, int64(size)), i32))
				rest = b.opInt("udiv", rest, int64(size))
			}
			b.do("call void %s(%s)", body, list(append(args, m.workgroupMemory())))
			next := b.opInt("add nsw", state[0], 1)
			return []value{next}, b.icmp("slt", next, end)
		})
		return nil
	})
	b.do("ret void")

	m.unit.functions = append(m.unit.functions,
		m.define(fmt.Sprintf("internal void %s(%s) %s", body, all, attributes)),
		b.define(fmt.Sprintf("void @%s(ptr %%args, i64 %%first, i64 %%end, ptr %%scratch) %s", m.fn.Symbol, attributes)))
}
