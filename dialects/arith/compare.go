package arith

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// IntPredicate is a comparison of integers. It prints as MLIR and LLVM spell it.
type IntPredicate int

// The comparisons of integers: signed, then unsigned.
const (
	EQ IntPredicate = iota
	NE
	SLT
	SLE
	SGT
	SGE
	ULT
	ULE
	UGT
	UGE
)

// FloatPredicate is a comparison of floats. It prints as MLIR and LLVM spell it.
type FloatPredicate int

// The comparisons of floats. With a NaN the ordered ones are false, and the unordered ones true.
const (
	Never FloatPredicate = iota
	OEQ
	OGT
	OGE
	OLT
	OLE
	ONE
	Ordered
	UnorderedEQ
	UnorderedGT
	UnorderedGE
	UnorderedLT
	UnorderedLE
	UnorderedNE
	Unordered
	Always
)

// outcomes is a set of the ways in which two numbers can compare.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
	unordered
)

type predicate struct {
	name  string
	holds outcomes
}

var intPredicates = []predicate{
	{"eq", equal}, {"ne", less | greater},
	{"slt", less}, {"sle", less | equal}, {"sgt", greater}, {"sge", greater | equal},
	{"ult", less}, {"ule", less | equal}, {"ugt", greater}, {"uge", greater | equal},
}

var floatPredicates = []predicate{
	{"false", 0}, {"oeq", equal}, {"ogt", greater}, {"oge", greater | equal},
	{"olt", less}, {"ole", less | equal}, {"one", less | greater}, {"ord", less | equal | greater},
	{"ueq", unordered | equal}, {"ugt", unordered | greater}, {"uge", unordered | greater | equal},
	{"ult", unordered | less}, {"ule", unordered | less | equal}, {"une", unordered | less | greater},
	{"uno", unordered}, {"true", unordered | less | equal | greater},
}

func (p IntPredicate) String() string   { return intPredicates[p].name }
func (p FloatPredicate) String() string { return floatPredicates[p].name }

func (p predicate) of(outcome outcomes) ir.Scalar { return ir.Scalar(min(p.holds&outcome, 1)) }

func order[T cmp.Ordered](x, y T) outcomes { return less << (cmp.Compare(x, y) + 1) }

// comparison is what cmpi and cmpf share.
type comparison struct {
	elementwise.Op
	predicates []predicate
}

// CmpI compares integers or indices.
type CmpI struct{ comparison }

// CmpF compares floats.
type CmpF struct{ comparison }

// CmpIOp defines arith.cmpi.
var CmpIOp = elementwise.DefineAs(elementwise.Kind{
	Name:     "arith.cmpi",
	Doc:      "Compares integers: eq, ne, the signed slt, sle, sgt, sge, or the unsigned ult, ule, ugt, uge.",
	Example:  "%r = arith.cmpi slt, %x, %y : i32",
	Operands: 2,
	Check:    checkComparison(elementwise.Counts, intPredicates),
	Kernel: func(op *ir.Op) elementwise.Kernel {
		which, w := IntPredicate(op.IntAttr("predicate")), elementwise.WidthOf(elementwise.In(op))
		p := intPredicates[which]
		if which >= ULT {
			return func(x, y, _ ir.Scalar) ir.Scalar { return p.of(order(w.Unsigned(x), w.Unsigned(y))) }
		}
		return func(x, y, _ ir.Scalar) ir.Scalar { return p.of(order(w.Signed(x), w.Signed(y))) }
	},
}, func(op elementwise.Op) CmpI { return CmpI{comparison{op, intPredicates}} }, "predicate")

// CmpFOp defines arith.cmpf.
var CmpFOp = elementwise.DefineAs(elementwise.Kind{
	Name:     "arith.cmpf",
	Doc:      "Compares floats. With a NaN, oeq, ogt, oge, olt, ole, one and ord are false; ueq, ugt, uge, ult, ule, une and uno are true.",
	Example:  "%r = arith.cmpf ogt, %x, %y : f32",
	Operands: 2,
	Flags:    elementwise.FastMath,
	Check:    checkComparison(elementwise.Floats, floatPredicates),
	Kernel: func(op *ir.Op) elementwise.Kernel {
		p := floatPredicates[op.IntAttr("predicate")]
		return func(x, y, _ ir.Scalar) ir.Scalar {
			if math.IsNaN(x.Float()) || math.IsNaN(y.Float()) {
				return p.of(unordered)
			}
			return p.of(order(x.Float(), y.Float()))
		}
	},
}, func(op elementwise.Op) CmpF { return CmpF{comparison{op, floatPredicates}} }, "predicate")

// CompareInts adds an arith.cmpi.
func CompareInts(b *ir.Builder, p IntPredicate, x, y *ir.Value) *ir.Value {
	return compare(b, CmpIOp, int(p), x, y)
}

// CompareFloats adds an arith.cmpf.
func CompareFloats(b *ir.Builder, p FloatPredicate, x, y *ir.Value) *ir.Value {
	return compare(b, CmpFOp, int(p), x, y)
}

func compare(b *ir.Builder, def *ir.OpDef, p int, x, y *ir.Value) *ir.Value {
	return b.Value(def, ir.WithElem(x.Type(), ir.I1), ir.Attrs{"predicate": ir.Int(ir.I64, p)}, x, y)
}

// Predicate returns the comparison that the op makes.
func (op CmpI) Predicate() IntPredicate { return IntPredicate(op.IntAttr("predicate")) }

// Predicate returns the comparison that the op makes.
func (op CmpF) Predicate() FloatPredicate { return FloatPredicate(op.IntAttr("predicate")) }

func checkComparison(class elementwise.Class, predicates []predicate) func(*ir.Op) error {
	return func(op *ir.Op) error {
		if p, ok := ir.AsInt(op.Attr("predicate")); !ok || p < 0 || p >= len(predicates) {
			return fmt.Errorf("needs a predicate from 0 to %d but has %v", len(predicates)-1, shapes.Stated(op, "predicate"))
		}
		if elementwise.Out(op) != ir.I1 {
			return fmt.Errorf("gives i1 but its result is %v", op.Result(0).Type())
		}
		return cmp.Or(class.Check("operands", op.Operand(0).Type()), elementwise.SameTypes(op.Operand(0).Type(), op.Operand(1)))
	}
}

type comparisonSyntax struct {
	Predicate string           `parser:"@Ident"`
	Operands  asm.Operands     `parser:"',' @@"`
	Tail      elementwise.Tail `parser:"@@"`
	Type      asm.Type         `parser:"@@"`
}

var comparisonGrammar = asm.NewGrammar[comparisonSyntax]()

func (s *comparisonSyntax) Resolve(r *asm.Resolver) {
	predicates := floatPredicates
	if r.Def == CmpIOp {
		predicates = intPredicates
	}
	which := slices.IndexFunc(predicates, func(p predicate) bool { return p.name == s.Predicate })
	if which < 0 {
		r.Failf("has no predicate '%s'", s.Predicate)
	}
	t := r.Type(s.Type)
	r.Set("predicate", ir.Int(ir.I64, which))
	r.Operands(t, s.Operands.List...)
	s.Tail.Declare(r)
	r.Results(ir.WithElem(t, ir.I1))
}

// Grammar implements asm.Custom.
func (comparison) Grammar() *asm.Grammar { return comparisonGrammar }

// Print implements asm.Custom.
func (op comparison) Print(p *asm.Printer) {
	p.Printf(" %v,", op.predicates[op.IntAttr("predicate")].name)
	op.PrintTail(p)
	p.Printf("%v", op.Operand(0).Type())
}

type selection struct{ elementwise.Op }

// SelectOp defines arith.select.
var SelectOp = elementwise.DefineAs(elementwise.Kind{
	Name:     "arith.select",
	Doc:      "Gives the second operand where the first is true, and the third elsewhere. A scalar condition picks a whole array.",
	Example:  "%r = arith.select %condition, %x, %y : f32",
	Operands: 3,
	Check: func(op *ir.Op) error {
		if elementwise.In(op) != ir.I1 {
			return fmt.Errorf("needs a condition of i1 but has %v", op.Operand(0).Type())
		}
		return elementwise.SameTypes(op.Result(0).Type(), op.Operand(1), op.Operand(2))
	},
	Kernel: func(*ir.Op) elementwise.Kernel {
		return func(condition, x, y ir.Scalar) ir.Scalar {
			if condition != 0 {
				return x
			}
			return y
		}
	},
	Simplify: func(op *ir.Op) *ir.Value {
		if equals(op.Operand(0), 0) {
			return op.Operand(2)
		}
		return onlyIf(equals(op.Operand(0), 1) || op.Operand(1) == op.Operand(2), op.Operand(1))
	},
}, func(op elementwise.Op) selection { return selection{op} })

// Select adds an arith.select.
func Select(b *ir.Builder, condition, ifTrue, ifFalse *ir.Value) *ir.Value {
	return b.Value(SelectOp, ifTrue.Type(), nil, condition, ifTrue, ifFalse)
}

type selectionSyntax struct {
	Condition asm.Operand      `parser:"@@"`
	Choices   asm.Operands     `parser:"',' @@"`
	Tail      elementwise.Tail `parser:"@@"`
	First     asm.Type         `parser:"@@"`
	Second    asm.Type         `parser:"(',' @@)?"`
}

var selectionGrammar = asm.NewGrammar[selectionSyntax]()

func (s *selectionSyntax) Resolve(r *asm.Resolver) {
	condition, t := ir.Type(ir.I1), r.Type(s.First)
	if s.Second.Present() {
		condition, t = t, r.Type(s.Second)
	}
	r.Operands(condition, s.Condition)
	r.Operands(t, s.Choices.List...)
	s.Tail.Declare(r)
	r.Results(t)
}

// Grammar implements asm.Custom.
func (selection) Grammar() *asm.Grammar { return selectionGrammar }

// Print implements asm.Custom.
func (op selection) Print(p *asm.Printer) {
	if op.PrintTail(p); op.Operand(0).Type() != ir.I1 {
		p.Printf("%v, ", op.Operand(0).Type())
	}
	p.Printf("%v", op.Result(0).Type())
}
