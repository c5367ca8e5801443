// Package llvm translates kernels to the text of LLVM IR, op by op. All targets
// share the translator; what one does its own way stands behind [machine].
//
// The IR is fit for llc as it is, with no run of opt: loops are rotated, addresses
// end in their constant offset, and the attributes that opt would infer are
// written out. It calls no library: conversions and functions are expanded in place.
package llvm

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// Options say what the IR is for.
type Options struct {
	Target            target.Target
	Release           int // of LLVM
	CodeObjectVersion int // for AMDGPU
}

// Kernel is a kernel with the symbol that it is to have.
type Kernel struct {
	gpu.Func
	Symbol string // a C identifier
}

// Translate returns one LLVM module that defines the kernels, which must have been verified.
func Translate(kernels []Kernel, opts Options) (string, error) {
	u := &unit{Options: opts, constants: map[*ir.Op]value{}, nodes: map[string]string{}, named: map[string][]string{}}
	for _, k := range kernels {
		if err := translateKernel(u, k); err != nil {
			return "", err
		}
	}
	return u.text(), nil
}

// unit is the module being written.
type unit struct {
	Options
	globals, functions, declarations, metadata []string

	symbols   ir.Symbols
	constants map[*ir.Op]value    // by their memref.global
	nodes     map[string]string   // the number of each metadata node, by its text
	named     map[string][]string // the nodes of each named metadata
}

func addOnce(lines *[]string, line string) {
	if !slices.Contains(*lines, line) {
		*lines = append(*lines, line)
	}
}

func (u *unit) declare(line string) { addOnce(&u.declarations, line) }

// node returns the metadata node with these operands.
func (u *unit) node(format string, args ...any) string {
	text := "!{" + fmt.Sprintf(format, args...) + "}"
	if u.nodes[text] == "" {
		u.nodes[text] = fmt.Sprintf("!%d", len(u.metadata))
		u.metadata = append(u.metadata, u.nodes[text]+" = "+text)
	}
	return u.nodes[text]
}

// annotate adds a node to named metadata.
func (u *unit) annotate(name, node string) {
	if !slices.Contains(u.named[name], node) {
		u.named[name] = append(u.named[name], node)
	}
}

// rolledLoop returns the metadata of a new loop that must not be unrolled: schedules have done all the unrolling that they want.
func (u *unit) rolledLoop() string {
	property := u.node(`!"llvm.loop.unroll.disable"`)
	self := fmt.Sprintf("!%d", len(u.metadata))
	u.metadata = append(u.metadata, fmt.Sprintf("%s = distinct !{%s, %s}", self, self, property))
	return self
}

// constant returns the address of a memref.global.
func (u *unit) constant(global memref.Global, space int) (value, error) {
	const largest = 1 << 30
	if address, ok := u.constants[global.Op]; ok {
		return address, nil
	}
	dense, ok := global.Value()
	if !ok || !global.IsConstant() {
		return value{}, global.Errorf("must be a constant with a value for a kernel to use it")
	}
	data, t := dense.Bytes(), global.Type()
	if t.Len() > largest/ir.Bytes(t.Elem()) {
		return value{}, global.Errorf("has %d elements, but a constant may take %d bytes", t.Len(), largest)
	}
	if dense.IsSplat() {
		data = bytes.Repeat(data, t.Len())
	}
	address := value{pointer(space), fmt.Sprintf("@constant$%d", len(u.constants))}
	u.constants[global.Op] = address
	u.globals = append(u.globals, fmt.Sprintf("%s = private unnamed_addr addrspace(%d) constant [%d x i8] c%v, align %d",
		address.ref, space, len(data), ir.StringAttr(data), argumentAlignment))
	return address, nil
}

func (u *unit) text() string {
	var named []string
	for name, nodes := range u.named {
		named = append(named, fmt.Sprintf("!%s = !{%s}", name, strings.Join(nodes, ", ")))
	}
	slices.Sort(named)
	sections := []string{fmt.Sprintf("target triple = %q\n", u.Target.Triple), section(u.globals)}
	sections = slices.Concat(sections, u.functions, []string{section(u.declarations), section(named), section(u.metadata)})
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "\n" }), "\n")
}

func section(lines []string) string { return strings.Join(lines, "\n") + "\n" }
