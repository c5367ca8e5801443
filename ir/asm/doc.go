// Package asm reads and writes MLIR's text. It knows no dialect.
//
// Every op has the generic form. A view that implements [Custom] also has a
// form of its own: a participle grammar to read it, and a method to print it.
//
//	// %y = toy.relu %x {attrs} : f32
//	type unarySyntax struct {
//		X     asm.Operand `parser:"@@"`
//		Attrs asm.Dict    `parser:"@@?"`
//		Type  asm.Type    `parser:"':' @@"`
//	}
//
//	var unaryGrammar = asm.NewGrammar[unarySyntax]()
//
//	func (s unarySyntax) Resolve(r *asm.Resolver) {
//		t := r.Type(s.Type)
//		r.Operands(t, s.X)
//		r.Attrs(s.Attrs)
//		r.Results(t)
//	}
//
//	func (Relu) Grammar() *asm.Grammar { return unaryGrammar }
//
//	func (op Relu) Print(p *asm.Printer) {
//		p.Printf(" %v", op.Operand(0))
//		p.Attrs()
//		p.Printf(" : %v", op.Result(0).Type())
//	}
//
// A grammar covers what follows the op's name. It is made of literals ('to',
// ':', '->'), the tokens Ident and String, other tagged structs, and the leaves
// [Operand], [Operands], [Type], [Types], [ShortType], [Attr], [Dict], [Symbol],
// [Int], [Ints], [Mixed] and [Region]. A leaf only records which tokens it covers;
// the [Resolver] gives it meaning. The zero leaf stands for one that was left out.
//
// A grammar may look at no more than four tokens past the end of its op.
// All of "{...}" is a single token, and so is all of "tensor<...>", "dense<...>",
// "#name<...>" and "!name<...>". Other angle brackets, as in "fastmath<fast>", are plain punctuation.
package asm
