package memref

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

const (
	visibilityAttr = "sym_visibility"
	typeAttr       = "type"
	valueAttr      = "initial_value"
	constantAttr   = "constant"
	nameAttr       = "name"
)

// Global is a named array that lives as long as its module.
type Global struct{ *ir.Op }

// GlobalOp defines memref.global.
var GlobalOp = ir.Define[Global](ir.OpDef{
	Name:       "memref.global",
	Doc:        "Names an array that lives as long as its module.",
	Example:    `memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.5]>`,
	Properties: []string{ir.SymbolName, visibilityAttr, typeAttr, valueAttr, constantAttr, alignmentAttr},
	Flags:      []string{constantAttr},
})

// NewGlobal adds a private, constant memref.global that holds value.
func NewGlobal(b *ir.Builder, name string, value ir.DenseAttr) Global {
	elem, shape := value.Type.Elem(), value.Type.Shape()
	value.Type = ir.Tensor(elem, shape...)
	return Global{b.Create(GlobalOp, ir.State{Attrs: ir.Attrs{
		ir.SymbolName: ir.StringAttr(name), visibilityAttr: ir.StringAttr("private"), constantAttr: ir.UnitAttr{},
		typeAttr: ir.TypeAttr{Type: ir.MemRef(elem, shape...)}, valueAttr: value,
	}})}
}

// Symbol returns the array's name.
func (op Global) Symbol() string { return op.TextAttr(ir.SymbolName) }

// Type returns the array's type.
func (op Global) Type() ir.MemRefType { return op.Attr(typeAttr).(ir.TypeAttr).Type.(ir.MemRefType) }

// IsConstant reports whether the array is never written.
func (op Global) IsConstant() bool { return op.Attr(constantAttr) != nil }

// Value returns the array's first contents, if it has any.
func (op Global) Value() (ir.DenseAttr, bool) {
	value, ok := op.Attr(valueAttr).(ir.DenseAttr)
	return value, ok
}

// Verify checks the name, the type, and that the contents have the type's shape.
func (op Global) Verify() error {
	t, ok := op.Attr(typeAttr).(ir.TypeAttr)
	if !ok || op.Symbol() == "" {
		return errors.New("needs a name and a type")
	}
	if v := op.Attr(visibilityAttr); v != nil && !slices.Contains([]string{"public", "private", "nested"}, op.TextAttr(visibilityAttr)) {
		return fmt.Errorf("has the unknown visibility %v", v)
	}
	if err := cmp.Or(verifyRowMajor(t.Type), verifyAlignment(op.Op)); err != nil {
		return err
	}
	if stated := op.Attr(valueAttr); stated != nil && stated != (ir.UnitAttr{}) {
		if value, ok := op.Value(); !ok || value.Type != contentsOf(t.Type) {
			return fmt.Errorf("needs contents of type %v but has %v", contentsOf(t.Type), stated)
		}
	}
	return nil
}

func contentsOf(t ir.Type) ir.TensorType { return ir.Tensor(ir.ElemOf(t), ir.ShapeOf(t)...) }

type globalSyntax struct {
	Visibility    string     `parser:"@String?"`
	Constant      bool       `parser:"@'constant'?"`
	Name          asm.Symbol `parser:"@@"`
	Type          asm.Type   `parser:"':' @@"`
	Uninitialized bool       `parser:"('=' (@'uninitialized'"`
	Value         asm.Attr   `parser:" | @@))?"`
	Attrs         asm.Dict   `parser:"@@?"`
}

var globalGrammar = asm.NewGrammar[globalSyntax]()

func (s *globalSyntax) Resolve(r *asm.Resolver) {
	t := r.Type(s.Type)
	r.SymbolName(s.Name)
	r.Set(typeAttr, ir.TypeAttr{Type: t})
	r.Set(valueAttr, r.AttrOfType(s.Value, contentsOf(t)))
	if s.Visibility != "" {
		r.Set(visibilityAttr, ir.StringAttr(strings.Trim(s.Visibility, `"`)))
	}
	if s.Constant {
		r.Set(constantAttr, ir.UnitAttr{})
	}
	if s.Uninitialized {
		r.Set(valueAttr, ir.UnitAttr{})
	}
	r.Attrs(s.Attrs)
}

// Grammar implements asm.Custom.
func (Global) Grammar() *asm.Grammar { return globalGrammar }

// Print implements asm.Custom.
func (op Global) Print(p *asm.Printer) {
	if visibility := op.Attr(visibilityAttr); visibility != nil {
		p.Printf(" %v", visibility)
	}
	if op.IsConstant() {
		p.Printf(" constant")
	}
	p.Printf(" %v : %v", ir.Symbol(op.Symbol()), op.Type())
	if value, ok := op.Value(); ok {
		p.Printf(" = ")
		p.Untyped(value)
	} else if op.Attr(valueAttr) != nil {
		p.Printf(" = uninitialized")
	}
	p.Attrs(ir.SymbolName, visibilityAttr, typeAttr, valueAttr, constantAttr)
}

// GetGlobal gives the array that a Global names.
type GetGlobal struct{ *ir.Op }

// GetGlobalOp defines memref.get_global.
var GetGlobalOp = ir.Define[GetGlobal](ir.OpDef{
	Name:       "memref.get_global",
	Doc:        "Gives the array that a memref.global names.",
	Example:    "%r = memref.get_global @table : memref<2xf32>",
	Traits:     ir.Pure,
	Results:    1,
	Properties: []string{nameAttr},
})

// NewGetGlobal adds a memref.get_global.
func NewGetGlobal(b *ir.Builder, global Global) *ir.Value {
	return b.Value(GetGlobalOp, global.Type(), ir.Attrs{nameAttr: ir.Symbol(global.Symbol())})
}

// Global returns the name of the array.
func (op GetGlobal) Global() ir.SymbolAttr {
	name, _ := op.Attr(nameAttr).(ir.SymbolAttr)
	return name
}

// VerifySymbols checks that the name is that of a global of the result's type.
func (op GetGlobal) VerifySymbols(symbols *ir.Symbols) error {
	global, ok := ir.As[Global](symbols.Lookup(op.Op, op.Global()))
	if !ok {
		return fmt.Errorf("names %v, which is no memref.global", op.Attr(nameAttr))
	}
	if global.Type() != op.Result(0).Type() {
		return fmt.Errorf("gives %v, but %v is %v", op.Result(0).Type(), op.Global(), global.Type())
	}
	return nil
}

// Eval gives the contents of a constant global.
func (op GetGlobal) Eval(f *eval.Frame) error {
	global := Global{f.Lookup(op.Op, op.Global())}
	value, ok := global.Value()
	if !ok || !global.IsConstant() {
		return fmt.Errorf("names %v, but the interpreter holds only constant globals with contents", op.Global())
	}
	buffer, err := shapes.Hold(eval.Lazy(value.Type, value.At))
	f.Set(op.Result(0), eval.Value{Buffer: buffer})
	return err
}

type getGlobalSyntax struct {
	Name  asm.Symbol `parser:"@@"`
	Type  asm.Type   `parser:"':' @@"`
	Attrs asm.Dict   `parser:"@@?"`
}

var getGlobalGrammar = asm.NewGrammar[getGlobalSyntax]()

func (s *getGlobalSyntax) Resolve(r *asm.Resolver) {
	r.Set(nameAttr, r.Symbol(s.Name))
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.Type))
}

// Grammar implements asm.Custom.
func (GetGlobal) Grammar() *asm.Grammar { return getGlobalGrammar }

// Print implements asm.Custom.
func (op GetGlobal) Print(p *asm.Printer) {
	p.Printf(" %v : %v", op.Global(), op.Result(0).Type())
	p.Attrs(nameAttr)
}
