package main

import (
	"os"
	"testing"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
	"github.com/convir/convir/lit"
	"github.com/convir/convir/passes"
)

func TestFiles(t *testing.T) { lit.Run(t, "testdata", lit.Tools{"toy-opt": tool().Run}) }

func TestExpandingKeepsTheResult(t *testing.T) {
	text, err := os.ReadFile("testdata/expand.mlir")
	if err != nil {
		t.Fatal(err)
	}
	module, err := asm.Parse("expand.mlir", text, asm.Options{Dialects: tool().Dialects})
	if err != nil {
		t.Fatal(err)
	}
	for _, pipeline := range []passes.Pipeline{nil, {ExpandPowers{Largest: 5}}} {
		if err := pipeline.Run(t.Context(), module.Op); err != nil {
			t.Fatal(err)
		}
		got, err := eval.Call(t.Context(), module.Body().First(), eval.Value{Scalar: ir.FloatScalar(3)})
		if err != nil || got[0].Scalar.Float() != 243 {
			t.Errorf("after [%v], 3^5 is %v, %v", pipeline, got, err)
		}
	}
}
