package amdgpu

import (
	"fmt"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// {attrs} %m[%i] sgprOffset %u : M, i32 -> T, or {attrs} %v -> %m[%i] sgprOffset %u : T -> M, i32
type bufferSyntax struct {
	Attrs   asm.Dict    `parser:"@@?"`
	First   asm.Operand `parser:"@@"`
	Target  asm.Operand `parser:"('->' @@)?"`
	Index   asm.Operand `parser:"'[' @@ ']'"`
	Uniform asm.Operand `parser:"('sgprOffset' @@)?"`
	From    asm.Type    `parser:"':' @@ (',' 'i32')?"`
	To      asm.Type    `parser:"'->' @@ (',' 'i32')?"`
}

var bufferGrammar = asm.NewGrammar[bufferSyntax]()

func (s *bufferSyntax) Resolve(r *asm.Resolver) {
	required := 2
	if r.Operands(r.Type(s.From), s.First); s.Target.Present() {
		r.Operands(r.Type(s.To), s.Target)
		required++
	} else {
		r.Results(r.Type(s.To))
	}
	r.Operands(ir.I32, s.Index, s.Uniform)
	r.Set(signature.SegmentSizes, ir.DenseInts(ir.I32, bufferSegments(required, s.Uniform.Present())...))
	r.Attrs(s.Attrs)
}

// Grammar implements asm.Custom.
func (BufferAccess) Grammar() *asm.Grammar { return bufferGrammar }

// Print implements asm.Custom.
func (a BufferAccess) Print(p *asm.Printer) {
	memory, index, uniform := a.Place()
	if p.Attrs(signature.SegmentSizes, boundsCheckAttr); a.stored() == 1 {
		p.Printf(" %v ->", a.Value())
	}
	if p.Printf(" %v[%v]", memory, index); uniform != nil {
		p.Printf(" sgprOffset %v", uniform)
	}
	if a.stored() == 1 {
		p.Printf(" : %v -> %v, i32", a.Value().Type(), memory.Type())
	} else {
		p.Printf(" : %v, i32 -> %v", memory.Type(), a.Value().Type())
	}
}

// 16x16x16 %a * %b + %c {attrs} blgp = none : A, B, C
type productSyntax struct {
	M     asm.Int     `parser:"@@"`
	NK    string      `parser:"@Ident"`
	A     asm.Operand `parser:"@@"`
	B     asm.Operand `parser:"'*' @@"`
	C     asm.Operand `parser:"'+' @@"`
	Attrs asm.Dict    `parser:"@@? ('blgp' '=' 'none')?"`
	Types asm.Types   `parser:"':' @@"`
}

func (s *productSyntax) Resolve(r *asm.Resolver) {
	var n, k int
	if _, err := fmt.Sscanf(s.NK+"\n", "x%dx%d\n", &n, &k); err != nil {
		r.Failf("needs a shape such as 16x16x16, but has %d%s", s.M, s.NK)
	}
	operands := r.TypedOperands(asm.Operands{List: []asm.Operand{s.A, s.B, s.C}}, r.Types(s.Types))
	for name, size := range shapeAttrs(int(s.M), n, k) {
		r.Set(name, size)
	}
	r.Attrs(s.Attrs)
	r.Results(operands[2].Type())
}

var productGrammar = asm.NewGrammar[productSyntax]()

// productForm prints a suffix after the attributes. It hides the properties, whose one allowed value is their default.
func productForm(suffix string) signature.Form {
	return signature.Form{Grammar: productGrammar, Print: func(p *asm.Printer, op *ir.Op) {
		p.Printf(" %vx%vx%v %v * %v + %v", op.IntAttr("m"), op.IntAttr("n"), op.IntAttr("k"), op.Operand(0), op.Operand(1), op.Operand(2))
		p.Attrs(op.Def().Properties...)
		p.Printf("%v : %v", suffix, ir.TypesOf(op.Operands()))
	}}
}
