package asm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

// valueName is how a value prints: %text or %number, and #member if it is one of a group of results.
type valueName struct {
	text                 string
	number, member, size int32
}

// counters are the next free numbers for %0, %arg0 and the suffix of %cst_0.
type counters struct{ value, arg, conflict int }

// namer names values as MLIR does.
type namer struct {
	// generic turns off the ops' suggestions, and never reuses a number in a sibling region.
	generic bool
	values  map[*ir.Value]valueName
	blocks  map[*ir.Block]int
	next    counters
	taken   map[string]bool
	order   []string // taken's keys, oldest first
}

func nameValues(root *ir.Op, generic bool) *namer {
	n := &namer{generic: generic, values: map[*ir.Value]valueName{}, blocks: map[*ir.Block]int{}, taken: map[string]bool{}}
	n.results(root)
	n.regionsOf(root)
	return n
}

func (n *namer) regionsOf(op *ir.Op) {
	for _, r := range slices.Backward(op.Regions()) {
		next, taken := n.next, len(n.order)
		n.region(r)
		for _, name := range n.order[taken:] {
			delete(n.taken, name)
		}
		if n.order = n.order[:taken]; !n.generic {
			n.next = next
		}
	}
}

// region names what r defines itself, and only then what its ops' regions do.
func (n *namer) region(r *ir.Region) {
	suggest := n.suggestions(r.Parent())
	for i, b := range r.Blocks() {
		if i > 0 {
			n.blocks[b] = i
		}
		for j := range b.NumArgs() {
			text := suggest(b.Arg(j))
			if text == "" && i == 0 {
				text = "arg" + strconv.Itoa(n.next.arg)
				n.next.arg++
			}
			n.values[b.Arg(j)] = n.fresh(text)
		}
		for op := range b.Ops() {
			n.results(op)
		}
	}
	for _, b := range slices.Backward(r.Blocks()) {
		for op := b.Last(); op != nil; op = op.Prev() {
			n.regionsOf(op)
		}
	}
}

func (n *namer) suggestions(op *ir.Op) func(*ir.Value) string {
	if namer, ok := ir.As[Namer](op); ok && !n.generic {
		return namer.NameOf
	}
	return func(*ir.Value) string { return "" }
}

func (n *namer) results(op *ir.Op) {
	suggest := n.suggestions(op)
	for first := 0; first < op.NumResults(); {
		name := n.fresh(suggest(op.Result(first)))
		for first+int(name.size) < op.NumResults() && suggest(op.Result(first+int(name.size))) == "" {
			name.size++
		}
		for ; name.member < name.size; name.member++ {
			n.values[op.Result(first)] = name
			first++
		}
	}
}

// fresh returns an unused name like text, or the next number if text is "".
func (n *namer) fresh(text string) valueName {
	if text == "" {
		n.next.value++
		return valueName{number: int32(n.next.value - 1), size: 1}
	}
	text = strings.Map(func(c rune) rune {
		if c > '~' || !inSuffix(byte(c)) {
			return '_'
		}
		return c
	}, text)
	if isDigit(text[0]) {
		text = "_" + text
	}
	for base := text; n.taken[text]; n.next.conflict++ {
		text = base + "_" + strconv.Itoa(n.next.conflict)
	}
	n.taken[text], n.order = true, append(n.order, text)
	return valueName{text: text, size: 1}
}

func (v valueName) appendGroup(out []byte) []byte {
	if out = append(out, '%'); v.text != "" {
		return append(out, v.text...)
	}
	return strconv.AppendInt(out, int64(v.number), 10)
}
