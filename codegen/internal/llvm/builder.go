package llvm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// builder writes the instructions of one function.
type builder struct {
	unit  *unit
	lines []string
	names int
	block string // the label of the block being written
}

func newBuilder(u *unit) *builder {
	b := &builder{unit: u}
	b.begin("entry")
	return b
}

func (b *builder) name(prefix string) string {
	b.names++
	return prefix + strconv.Itoa(b.names)
}

func (b *builder) begin(label string) {
	b.block = label
	b.lines = append(b.lines, label+":")
}

// do adds an instruction without a result.
func (b *builder) do(format string, args ...any) {
	b.lines = append(b.lines, "  "+fmt.Sprintf(format, args...))
}

// emit adds an instruction and returns its result, of type t.
func (b *builder) emit(t typ, format string, args ...any) value {
	if t == void {
		b.do(format, args...)
		return value{}
	}
	v := value{t, b.name("%v")}
	b.lines = append(b.lines, "  "+v.ref+" = "+fmt.Sprintf(format, args...))
	return v
}

func (b *builder) define(header string) string {
	return "define " + header + " {\n" + strings.Join(b.lines, "\n") + "\n}\n"
}

// op adds a binary instruction.
func (b *builder) op(name string, x, y value) value {
	return b.emit(x.typ, "%s %v, %s", name, x, y.ref)
}

// opInt adds a binary instruction on x and an integer constant.
func (b *builder) opInt(name string, x value, n int64) value { return b.op(name, x, x.typ.int(n)) }

// opFloat adds a binary instruction on x and a float constant.
func (b *builder) opFloat(name string, x value, c float64) value {
	return b.op(name, x, x.typ.float(c))
}

func (b *builder) icmp(predicate string, x, y value) value {
	return b.emit(x.typ.with(i1), "icmp %s %v, %s", predicate, x, y.ref)
}

func (b *builder) icmpInt(predicate string, x value, n int64) value {
	return b.icmp(predicate, x, x.typ.int(n))
}

func (b *builder) fcmp(predicate string, x, y value) value {
	return b.emit(x.typ.with(i1), "fcmp %s %v, %s", predicate, x, y.ref)
}

func (b *builder) fcmpFloat(predicate string, x value, c float64) value {
	return b.fcmp(predicate, x, x.typ.float(c))
}

func (b *builder) choose(condition, x, y value) value {
	return b.emit(x.typ, "select %v, %v, %v", condition, x, y)
}

// cast converts each lane of x.
func (b *builder) cast(name string, x value, to scalar) value {
	if x.typ.elem == to {
		return x
	}
	return b.emit(x.typ.with(to), "%s %v to %v", name, x, x.typ.with(to))
}

func (b *builder) bitcast(x value, to typ) value {
	if x.typ == to {
		return x
	}
	return b.emit(to, "bitcast %v to %v", x, to)
}

// resize truncates integers, or extends them by "sext" or "zext".
func (b *builder) resize(extend string, x value, to scalar) value {
	if to.bits < x.typ.elem.bits {
		return b.cast("trunc", x, to)
	}
	return b.cast(extend, x, to)
}

// call calls an intrinsic by its full name, less "llvm.".
func (b *builder) call(result typ, name string, args ...value) value {
	b.unit.declare(fmt.Sprintf("declare %v @llvm.%s(%s)", result, name, list(each(args, typeOf))))
	return b.emit(result, "call %v @llvm.%s(%s)", result, name, list(args))
}

// intrinsic calls an intrinsic that is overloaded on the type of its first argument, which is also its result's.
func (b *builder) intrinsic(name string, args ...value) value {
	return b.call(args[0].typ, name+"."+args[0].typ.suffix(), args...)
}

// structOf returns the type in which a call returns these results.
func structOf(fields []typ) typ {
	switch len(fields) {
	case 0:
		return void
	case 1:
		return fields[0]
	}
	return scalar{name: "{ " + list(fields) + " }"}.one()
}

// fields takes apart a value of type structOf(types).
func (b *builder) fields(whole value, types []typ) []value {
	if len(types) == 1 {
		return []value{whole}
	}
	fields := make([]value, len(types))
	for i, t := range types {
		fields[i] = b.emit(t, "extractvalue %v, %d", whole, i)
	}
	return fields
}

// edge is a way into a block, with the values that it brings.
type edge struct {
	from   string
	values []value
}

func (b *builder) jump(to string, values []value) edge {
	b.do("br label %%%s", to)
	return edge{b.block, values}
}

// merge begins a block, and returns what its edges bring.
func (b *builder) merge(label string, edges ...edge) []value {
	b.begin(label)
	merged := slices.Clone(edges[0].values)
	for i, v := range merged {
		if slices.ContainsFunc(edges, func(e edge) bool { return e.values[i] != v }) {
			merged[i] = b.emit(v.typ, "%s", phi(i, edges))
		}
	}
	return merged
}

func phi(i int, edges []edge) string {
	ways := each(edges, func(e edge) string { return "[ " + e.values[i].ref + ", %" + e.from + " ]" })
	return "phi " + edges[0].values[i].typ.String() + " " + strings.Join(ways, ", ")
}

// when returns what then gives if the condition holds, and otherwise the other values.
func (b *builder) when(condition value, otherwise []value, then func() []value) []value {
	taken, end := b.name("then"), b.name("end")
	b.do("br %v, label %%%s, label %%%s", condition, taken, end)
	skipped := edge{b.block, otherwise}
	b.begin(taken)
	return b.merge(end, b.jump(end, then()), skipped)
}

// either returns what one of two branches gives.
func (b *builder) either(condition value, then, otherwise func() []value) []value {
	first, second, end := b.name("then"), b.name("else"), b.name("end")
	b.do("br %v, label %%%s, label %%%s", condition, first, second)
	b.begin(first)
	taken := b.jump(end, then())
	b.begin(second)
	return b.merge(end, taken, b.jump(end, otherwise()))
}

// repeat runs body at least once, and for as long as it asks to. It returns the last state.
func (b *builder) repeat(state []value, body func(state []value) (next []value, again value)) []value {
	top, end := b.name("loop"), b.name("end")
	entered := b.jump(top, state)
	b.begin(top)
	phis := len(b.lines) // filled in below, once the way back is known
	current := each(state, func(v value) value { return b.emit(v.typ, "") })
	next, again := body(current)
	b.do("br %v, label %%%s, label %%%s, !llvm.loop %s", again, top, end, b.unit.rolledLoop())
	for i := range state {
		b.lines[phis+i] += phi(i, []edge{entered, {b.block, next}})
	}
	b.begin(end)
	return next
}

// anyLane reports whether a mask has a lane set.
func (b *builder) anyLane(mask value) value {
	if mask.typ.lanes == 1 {
		return mask
	}
	return b.call(i1.one(), "vector.reduce.or."+mask.typ.suffix(), mask)
}
