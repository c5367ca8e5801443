package ir_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
)

type plain struct{ *ir.Op }

// reference is valid if the symbol that it names exists.
type reference struct{ *ir.Op }

func (op reference) VerifySymbols(symbols *ir.Symbols) error {
	if symbols.Lookup(op.Op, op.Attr("to").(ir.SymbolAttr)) == nil {
		return errors.New("names nothing")
	}
	return nil
}

var (
	unaryOp     = ir.Define[plain](ir.OpDef{Name: "t.unary", Operands: 1, Results: 1})
	endOp       = ir.Define[plain](ir.OpDef{Name: "t.end", Traits: ir.Terminator})
	functionOp  = ir.Define[plain](ir.OpDef{Name: "t.function", Traits: ir.Isolated, Regions: 1})
	referenceOp = ir.Define[reference](ir.OpDef{Name: "t.reference"})
)

func addFunction(b *ir.Builder, name string, fill func(*ir.Builder)) *ir.Op {
	body := b.Region(nil, func(b *ir.Builder, _ []*ir.Value) {
		fill(b)
		b.Create(endOp, ir.State{})
	})
	return b.Create(functionOp, ir.State{Regions: []*ir.Region{body}, Attrs: ir.Attrs{ir.SymbolName: ir.StringAttr(name)}})
}

func referTo(path ...string) func(*ir.Builder) {
	return func(b *ir.Builder) { b.Create(referenceOp, ir.State{Attrs: ir.Attrs{"to": ir.Symbol(path...)}}) }
}

func TestVerifyNamesTheBrokenRule(t *testing.T) {
	for want, build := range map[string]func(*ir.Builder){
		"needs 1 operand(s) but has 0": func(b *ir.Builder) { b.Value(unaryOp, ir.I1, nil) },
		"operand #0 is not defined": func(b *ir.Builder) {
			x := b.Value(anyOp, ir.I1, nil)
			b.Value(unaryOp, ir.I1, nil, x)
			x.Op().Erase()
		},
		"does not dominate this use": func(b *ir.Builder) {
			x := b.Value(unaryOp, ir.I1, nil, nil)
			x.Op().SetOperand(0, x)
		},
		"operand #0 does not dominate": func(b *ir.Builder) {
			inner := capturing(b, b.Value(anyOp, ir.I1, nil)).Body().Arg(0)
			b.Value(unaryOp, ir.I1, nil, inner)
		},
		"defined outside the enclosing 't.function'": func(b *ir.Builder) {
			x := b.Value(anyOp, ir.I1, nil)
			addFunction(b, "f", func(b *ir.Builder) { b.Value(unaryOp, ir.I1, nil, x) })
		},
		"must be the last op":            func(b *ir.Builder) { addFunction(b, "f", func(b *ir.Builder) { b.Create(endOp, ir.State{}) }) },
		"does not end with a terminator": func(b *ir.Builder) { addFunction(b, "f", referTo("f")).Body().Last().Erase() },
		"can branch only to a block of its own region": func(b *ir.Builder) {
			b.Create(endOp, ir.State{Successors: []*ir.Block{ir.NewBlock()}})
		},
		"redefinition of symbol named 'f'": func(b *ir.Builder) {
			addFunction(b, "f", referTo("f"))
			addFunction(b, "f", referTo("f"))
		},
		"'t.reference' op names nothing": func(b *ir.Builder) { addFunction(b, "f", referTo("f", "f")) },
	} {
		module, b := newFile()
		build(b)
		if err := ir.Verify(module.Op); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReferencesAreVerifiedWithTheirTable(t *testing.T) {
	module, b := newFile()
	f := addFunction(b, "f", referTo("inner", "g"))
	if ir.Verify(f) != nil || ir.Verify(module.Op) == nil {
		t.Errorf("the function alone gives %v, and its module %v", ir.Verify(f), ir.Verify(module.Op))
	}
	inner := b.Insert(ir.NewModule(ir.Location{}).Op)
	inner.SetAttr(ir.SymbolName, ir.StringAttr("inner"))
	addFunction(ir.AtEnd(inner.Body(), ir.Location{}), "g", referTo("g"))
	if err := ir.Verify(module.Op); err != nil {
		t.Error(err)
	}
}

// A block dominates those that the entry cannot reach without it.
func TestDominanceInRandomGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		blocks := make([]*ir.Block, 2+r.IntN(9))
		for i := range blocks {
			blocks[i] = ir.NewBlock(ir.I1)
		}
		for _, block := range blocks {
			targets := make([]*ir.Block, r.IntN(3)+r.IntN(2))
			for i := range targets {
				targets[i] = blocks[1+r.IntN(len(blocks)-1)]
			}
			block.Append(ir.NewOp(anyOp, ir.Location{}, ir.State{Successors: targets}))
		}
		definer, user := blocks[r.IntN(len(blocks))], blocks[r.IntN(len(blocks))]
		user.Last().SetOperands(definer.Arg(0))
		err := ir.Verify(ir.NewOp(anyOp, ir.Location{}, ir.State{Regions: []*ir.Region{ir.NewRegion(blocks...)}}))
		if bypassed := reaches(blocks[0], user, map[*ir.Block]bool{definer: true}); bypassed != (err != nil) {
			t.Fatalf("a path avoids the definition: %v; the verifier says %v", bypassed, err)
		}
	}
}

func reaches(from, to *ir.Block, closed map[*ir.Block]bool) bool {
	if closed[from] {
		return false
	}
	closed[from] = true
	for _, next := range from.Last().Successors() {
		if reaches(next, to, closed) {
			return true
		}
	}
	return from == to
}
