package gpu

import (
	"slices"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// @name attributes {attrs} {body}
type moduleSyntax struct {
	Name  asm.Symbol `parser:"@@"`
	Attrs asm.Dict   `parser:"('attributes' @@)?"`
	Body  asm.Region `parser:"@@"`
}

var moduleGrammar = asm.NewGrammar[moduleSyntax]()

func (s *moduleSyntax) Resolve(r *asm.Resolver) {
	r.SymbolName(s.Name)
	r.Attrs(s.Attrs)
	r.EnsureBlock(r.Region(s.Body), nil)
}

// Grammar implements asm.Custom.
func (Module) Grammar() *asm.Grammar { return moduleGrammar }

// Print implements asm.Custom.
func (m Module) Print(p *asm.Printer) {
	p.Printf(" %v", ir.Symbol(m.TextAttr(ir.SymbolName)))
	p.KeywordAttrs(ir.SymbolName)
	p.Printf(" ")
	p.Region(m.Regions()[0], asm.HideEntryArgs)
}

// @name(%x: T {attrs}) workgroup(%shared : U) kernel attributes {attrs} {body}
type funcSyntax struct {
	Signature fn.Signature `parser:"@@"`
	Shared    []asm.Arg    `parser:"('workgroup' '(' (@@ (',' @@)*)? ')')?"`
	Kernel    bool         `parser:"@'kernel'?"`
	Attrs     asm.Dict     `parser:"('attributes' @@)?"`
	Body      asm.Region   `parser:"@@"`
}

var funcGrammar = asm.NewGrammar[funcSyntax]()

func (s *funcSyntax) Resolve(r *asm.Resolver) {
	r.Set(attributions, ir.Int(ir.I64, len(s.Shared)))
	r.Set(kernelAttr, signature.Flag(s.Kernel))
	r.Attrs(s.Attrs)
	r.EnsureBlock(r.Region(s.Body, append(s.Signature.Declare(r), r.Bind(s.Shared...)...)...), nil)
}

// Grammar implements asm.Custom.
func (Func) Grammar() *asm.Grammar { return funcGrammar }

// Print implements asm.Custom.
func (f Func) Print(p *asm.Printer) {
	if fn.Func(f).PrintSignature(p); f.Shared() != nil {
		p.Printf(" workgroup(")
		p.Arg(f.Shared(), ir.DictAttr{})
		p.Printf(")")
	}
	p.Printf(" kernel")
	p.KeywordAttrs(fn.SignatureAttrs(kernelAttr, attributions)...)
	p.Printf(" ")
	p.Region(f.Regions()[0], asm.HideEntryArgs)
}

// @kernels::@name blocks in (%x, %y, %z) threads in (%x, %y, %z) args(%a : T) {attrs}
type launchSyntax struct {
	Kernel asm.Symbol   `parser:"@@"`
	Grid   sizesSyntax  `parser:"'blocks' @@"`
	Block  sizesSyntax  `parser:"'threads' @@"`
	Args   []typedValue `parser:"('args' '(' (@@ (',' @@)*)? ')')?"`
	Attrs  asm.Dict     `parser:"@@?"`
}

type sizesSyntax struct {
	X asm.Operand `parser:"'in' '(' @@"`
	Y asm.Operand `parser:"',' @@"`
	Z asm.Operand `parser:"',' @@ ')'"`
}

type typedValue struct {
	Value asm.Operand `parser:"@@"`
	Type  asm.Type    `parser:"':' @@"`
}

var launchGrammar = asm.NewGrammar[launchSyntax]()

func (s *launchSyntax) Resolve(r *asm.Resolver) {
	r.Set(calleeAttr, r.Symbol(s.Kernel))
	r.Operands(ir.Index, s.Grid.X, s.Grid.Y, s.Grid.Z, s.Block.X, s.Block.Y, s.Block.Z)
	for _, arg := range s.Args {
		r.Operands(r.Type(arg.Type), arg.Value)
	}
	r.Set(signature.SegmentSizes, ir.DenseInts(ir.I32, launchSegments(len(s.Args))...))
	r.Attrs(s.Attrs)
}

// Grammar implements asm.Custom.
func (LaunchFunc) Grammar() *asm.Grammar { return launchGrammar }

// Print implements asm.Custom.
func (l LaunchFunc) Print(p *asm.Printer) {
	p.Printf(" %v blocks in (%v) threads in (%v)", l.Attr(calleeAttr), l.Operands()[:3], l.Operands()[3:launchSizes])
	separator := " args("
	for _, arg := range l.Args() {
		p.Printf("%v%v : %v", separator, arg, arg.Type())
		separator = ", "
	}
	if len(l.Args()) > 0 {
		p.Printf(")")
	}
	p.Attrs(calleeAttr, signature.SegmentSizes)
}

// x upper_bound 64 {attrs}
type idSyntax struct {
	Dim   string   `parser:"@('x' | 'y' | 'z')"`
	Bound *asm.Int `parser:"('upper_bound' @@)?"`
	Attrs asm.Dict `parser:"@@?"`
}

var idGrammar = asm.NewGrammar[idSyntax]()

func (s *idSyntax) Resolve(r *asm.Resolver) {
	r.Set(dimensionAttr, Dim(slices.Index(dimNames, s.Dim)).attr())
	if s.Bound != nil {
		r.Set(upperBoundAttr, ir.Int(ir.Index, int(*s.Bound)))
	}
	r.Attrs(s.Attrs)
	r.Results(ir.Index)
}

// Grammar implements asm.Custom.
func (ID) Grammar() *asm.Grammar { return idGrammar }

// Print implements asm.Custom.
func (op ID) Print(p *asm.Printer) {
	if p.Printf(" %v", op.Dim()); op.Attr(upperBoundAttr) != nil {
		p.Printf(" upper_bound %v", op.IntAttr(upperBoundAttr))
	}
	p.Attrs(dimensionAttr, upperBoundAttr)
}

// NameOf implements asm.Namer.
func (op ID) NameOf(*ir.Value) string { return op.Name()[len("gpu."):] + "_" + op.Dim().String() }

// xor %x, %offset, %width {attrs} : T
type shuffleSyntax struct {
	Mode   ShuffleMode `parser:"@('xor' | 'up' | 'down' | 'idx')"`
	Value  asm.Operand `parser:"@@"`
	Offset asm.Operand `parser:"',' @@"`
	Width  asm.Operand `parser:"',' @@"`
	Attrs  asm.Dict    `parser:"@@?"`
	Type   asm.Type    `parser:"':' @@"`
}

var shuffleGrammar = asm.NewGrammar[shuffleSyntax]()

func (s *shuffleSyntax) Resolve(r *asm.Resolver) {
	r.Set(modeAttr, s.Mode.attr())
	r.Operands(r.Type(s.Type), s.Value)
	r.Operands(ir.I32, s.Offset, s.Width)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.Type), ir.I1)
}

// Grammar implements asm.Custom.
func (Exchange) Grammar() *asm.Grammar { return shuffleGrammar }

// Print implements asm.Custom.
func (op Exchange) Print(p *asm.Printer) {
	p.Printf(" %v %v", string(op.Mode()), op.Operands())
	p.Attrs(modeAttr)
	p.Printf(" : %v", op.Result(0).Type())
}

// NameOf implements asm.Namer.
func (Exchange) NameOf(v *ir.Value) string { return []string{"shuffleResult", "valid"}[v.Index()] }

// {attrs}
type bareSyntax struct {
	Attrs asm.Dict `parser:"@@?"`
}

func (s *bareSyntax) Resolve(r *asm.Resolver) { r.Attrs(s.Attrs) }

var bareForm = signature.Form{Grammar: asm.NewGrammar[bareSyntax](), Print: func(p *asm.Printer, _ *ir.Op) { p.Attrs() }}
