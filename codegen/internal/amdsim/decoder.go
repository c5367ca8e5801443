package amdsim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/codegen/internal/amdobj"
)

// decoder turns one line into steps. Each family takes the operands and
// modifiers that it understands; any that are left over refuse the line.
type decoder struct {
	*kernel
	instruction
	line      amdobj.Instruction
	operands  []operand
	modifiers map[string]string
	temps     int
	err       error // the first
}

// respelling folds the generations' names for one operation together.
var respelling = strings.NewReplacer(
	"_e32", "", "_e64", "", "_sdwa", "", "_dpp", "", "v_dual_", "v_", "_nc_", "_", "_num_", "_",
	"and_not1", "andn2", "or_not1", "orn2", "and_not0", "andn1", "or_not0", "orn1")

func (d *decoder) decode(line amdobj.Instruction) {
	name := respelling.Replace(line.Mnemonic)
	switch {
	case slices.Contains(hints, name), line.Text == releaseRegisters:
	case strings.HasPrefix(name, "s_wait"):
		d.wait(name, slices.Concat(line.Operands, line.Modifiers))
	case line.Paired != nil:
		d.dual(line)
	default:
		d.begin(line)
		d.finish(d.dispatch(name))
	}
}

// dispatch offers the instruction to each family, and reports whether one took it.
func (d *decoder) dispatch(name string) bool {
	if t, ok := d.line.Transfer(); ok {
		return d.transfer(t)
	}
	if rest, ok := strings.CutPrefix(name, "s_"); ok {
		return d.control(rest) || d.scalar(rest)
	}
	if rest, ok := strings.CutPrefix(name, "v_"); ok {
		return d.matrix(rest) || d.crossLane(rest) || d.packed(rest) || d.vector(rest)
	}
	return d.permuteThroughLDS(name)
}

func (d *decoder) begin(line amdobj.Instruction) {
	d.line, d.operands, d.modifiers = line, nil, map[string]string{}
	for _, text := range line.Operands {
		o, ok := parseOperand(text)
		if !ok {
			d.refuse("unknown operand %s", text)
			o = operand{}
		}
		if o.form == vectorRegister {
			used := &d.vectorsUsed[o.index/firstAGPR]
			*used = max(*used, o.index%firstAGPR+o.count)
		}
		d.operands = append(d.operands, o)
	}
	for _, text := range line.Modifiers {
		name, value, _ := strings.Cut(text, ":")
		d.modifiers[name] = value
	}
}

func (d *decoder) finish(known bool) {
	switch {
	case !known:
		d.err = fmt.Errorf("unknown instruction %s", d.line.Mnemonic)
	case len(d.operands) > 0:
		d.refuse("too many operands")
	case len(d.modifiers) > 0:
		d.refuse("unknown modifier %s", slices.Min(slices.Collect(maps.Keys(d.modifiers))))
	}
}

func (d *decoder) refuse(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

func (d *decoder) emit(s step) { d.steps = append(d.steps, s) }

// temp returns the first of n vector registers that are free until the instruction ends.
func (d *decoder) temp(n int) int {
	if d.temps += n; firstTemp+d.temps > vectorCount {
		d.refuse("too many temporaries")
	}
	return firstTemp + d.temps - n
}

// take returns the next operand.
func (d *decoder) take() operand {
	if len(d.operands) == 0 {
		d.refuse("too few operands")
		return operand{}
	}
	o := d.operands[0]
	d.operands = d.operands[1:]
	return o
}

// sized checks that o, if it names registers, names that many.
func (d *decoder) sized(o operand, words int) operand {
	if o.isRegister() && o.count != words {
		d.refuse("an operand has %d registers, not %d", o.count, words)
	}
	return o
}

// registers takes an operand that must be that many registers of one form.
func (d *decoder) registers(f form, words int) operand {
	o := d.sized(d.take(), words)
	if o.form != f {
		d.refuse("an operand is of the wrong kind")
	}
	return o
}

// use notes that the instruction reads or overwrites o, and returns its first register.
func (d *decoder) use(o operand) int {
	d.needs = append(d.needs, o.slots()...)
	return o.index
}

// modifier takes a modifier's value.
func (d *decoder) modifier(name string) (value string, present bool) {
	value, present = d.modifiers[name]
	delete(d.modifiers, name)
	return value, present
}

func (d *decoder) flag(name string) bool {
	_, present := d.modifier(name)
	return present
}

// number takes a modifier such as offset:16.
func (d *decoder) number(name string, otherwise int) int {
	if text, ok := d.modifier(name); ok {
		return d.integer(text)
	}
	return otherwise
}

// list takes a modifier such as op_sel:[0,1].
func (d *decoder) list(name string) []int {
	text, _ := d.modifier(name)
	var values []int
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("[,]", r) }) {
		values = append(values, d.integer(item))
	}
	return values
}

func (d *decoder) integer(text string) int {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		d.refuse("%q is not a number", text)
	}
	return int(n)
}

// item returns list[i], or a default for a list that is absent or short.
func item(list []int, i, otherwise int) int {
	if 0 <= i && i < len(list) {
		return list[i]
	}
	return otherwise
}
