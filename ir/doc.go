// Package ir is the core of convir: typed SSA with regions, as in MLIR. It knows no dialect.
//
// # Values without a context
//
// Types and attributes are small immutable Go values that compare with ==.
// Nothing owns them, so there is no context to pass around.
//
// # One op, many views
//
// Every operation is an [Op]: operands, results, attributes and regions. A
// dialect describes a kind of op with an [OpDef] and gives it a view, a struct
// that embeds *Op and adds named accessors:
//
//	type Relu struct{ *ir.Op }
//
//	var ReluOp = ir.Define[Relu](ir.OpDef{Name: "toy.relu", Operands: 1, Results: 1, Traits: ir.Pure})
//
//	func (op Relu) Input() *ir.Value { return op.Operand(0) }
//	func (op Relu) Verify() error    { ... }
//
// What else the op can do is a matter of the methods on its view: [Verifier]
// and [Folder] here, syntax in package asm, evaluation in package eval. [As]
// finds a view, or any interface that it implements.
//
// Accessors may assume that the op has passed [Verify]. Ops are not safe for
// concurrent change, but any number of goroutines may read them.
package ir
