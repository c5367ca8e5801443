package lit_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// A custom form spells some attributes by a keyword or leaves them out, so a verifier
// that takes a wrong one would let printing change it unseen.
func TestOddAttributesAreRefusedOrKept(t *testing.T) {
	odd := []ir.Attr{
		nil, ir.UnitAttr{}, ir.Bool(false), ir.Bool(true), ir.Int(ir.I32, 1), ir.Float(ir.F32, 0), ir.Float(ir.F32, 1),
		ir.StringAttr("x"), ir.Array(), ir.Dict(nil), ir.TypeAttr{Type: ir.F32},
	}
	texts := samples(t)
	slices.SortStableFunc(texts, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	tried := map[string]bool{}
	for _, text := range texts {
		module, err := asm.Parse("sample.mlir", []byte(text), anyDialect)
		if err != nil {
			continue
		}
		for op := range module.Walk() {
			for _, attr := range op.Attrs.Entries() {
				name := op.Name() + "/" + attr.Name
				if tried[name] {
					continue
				}
				tried[name] = true
				for _, value := range odd {
					if op.SetAttr(attr.Name, value); ir.Verify(module.Op) == nil {
						t.Run(fmt.Sprint(name, "=", value), func(t *testing.T) { checkRoundTrip(t, module, spell(module.Op, true)) })
					}
				}
				op.SetAttr(attr.Name, attr.Value)
			}
		}
	}
	if len(tried) == 0 {
		t.Fatal("the samples have no attributes")
	}
}
