package amdobj

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/codegen/internal/toolchain"
)

// Instruction is one line of a disassembly.
type Instruction struct {
	Address   uint64
	Text      string
	Mnemonic  string
	Operands  []string
	Modifiers []string // such as "offset:16" or "clamp"
	// Paired is the second half of a dual-issue instruction.
	Paired *Instruction
}

// Listing is a run of instructions in order of address.
type Listing []Instruction

// Index returns the position of the instruction at an address, or of the first one after it.
func (l Listing) Index(address uint64) (i int, exact bool) {
	return slices.BinarySearchFunc(l, address, func(in Instruction, a uint64) int { return cmp.Compare(in.Address, a) })
}

// Of returns a kernel's part of the listing.
func (l Listing) Of(k *Kernel) Listing {
	first, _ := l.Index(k.Entry)
	end, _ := l.Index(k.End)
	return l[first:max(first, end)]
}

// Target returns the address that a branch goes to.
func (in Instruction) Target() (address uint64, isBranch bool) {
	if len(in.Operands) != 1 || in.Mnemonic != "s_branch" && !strings.HasPrefix(in.Mnemonic, "s_cbranch_") {
		return 0, false
	}
	words, err := strconv.ParseInt(in.Operands[0], 0, 32)
	return in.Address + 4 + uint64(int16(words))*4, err == nil
}

// Disassemble returns the object's instructions, as the installed LLVM reads them.
func (o *Object) Disassemble(ctx context.Context) (Listing, error) {
	llvm, err := toolchain.Find(ctx, "")
	if err != nil {
		return nil, err
	}
	text, err := llvm.Run(ctx, "llvm-objdump", o.file, "-d", "-")
	return ParseListing(string(text)), err
}

// ParseListing picks the instructions out of what llvm-objdump prints.
func ParseListing(text string) Listing {
	var listing Listing
	for line := range strings.Lines(text) {
		code, comment, _ := strings.Cut(line, "// ")
		hex, _, _ := strings.Cut(comment, ":")
		address, err := strconv.ParseUint(hex, 16, 64)
		if err != nil || !strings.HasPrefix(code, "\t") {
			continue
		}
		first, second, dual := strings.Cut(code, "::")
		in := parseInstruction(first)
		if dual {
			in.Paired = new(parseInstruction(second))
		}
		in.Address, in.Text = address, strings.TrimSpace(code)
		listing = append(listing, in)
	}
	return listing
}

func parseInstruction(text string) Instruction {
	mnemonic, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	in := Instruction{Mnemonic: mnemonic}
	depth := 0
	words := strings.FieldsFunc(rest, func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return r == ' ' && depth == 0
	})
	for i, word := range words {
		operand, more := strings.CutSuffix(word, ",")
		in.Operands = append(in.Operands, operand)
		if !more {
			in.Modifiers = words[i+1:]
			break
		}
	}
	return in
}
