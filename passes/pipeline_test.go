package passes_test

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/passes"
)

// tile has an option of each kind.
type tile struct {
	Sizes  []int  `option:"sizes"`
	Depth  int8   `option:"depth"`
	Unroll bool   `option:"unroll"`
	Label  string `option:"label"`
}

func (tile) Info() passes.Info                 { return passes.Info{Name: "tile"} }
func (tile) Run(context.Context, *ir.Op) error { return nil }

var known = []passes.Pass{passes.CSE{}, tile{Depth: 2}}

var pipelines = map[string]passes.Pipeline{
	"":                        nil,
	" builtin.module( ) ":     nil,
	"any(cse , tile)":         {passes.CSE{}, tile{Depth: 2}},
	"cse,builtin.module()":    {passes.CSE{}, passes.Nested{On: "builtin.module"}},
	"func.func(cse),tile{}":   {passes.Nested{On: "func.func", Passes: passes.Pipeline{passes.CSE{}}}, tile{Depth: 2}},
	"tile{sizes=8,-1 unroll}": {tile{Sizes: []int{8, -1}, Depth: 2, Unroll: true}},
	"tile{sizes={1, 2} depth=010 unroll=false}": {tile{Sizes: []int{1, 2}, Depth: 10}},
	"tile{label='a} b'},tile{label=x=1,y}":      {tile{Depth: 2, Label: "a} b"}, tile{Depth: 2, Label: "x=1,y"}},
	`tile{label="\"'\n"}`:                       {tile{Depth: 2, Label: "\"'\n"}},
	`tile{label="a\f"},tile{label="a\u00a0"}`:   {tile{Depth: 2, Label: "a\f"}, tile{Depth: 2, Label: "a\u00a0"}},
}

var mistakes = map[string]string{
	"cse,":                    "column 5 of the pipeline: expected a pass's name",
	"cse tile":                "column 5 of the pipeline: expected ','",
	"func.func(cse":           "column 14 of the pipeline: expected ',' or ')'",
	"cse,tiles":               "column 5 of the pipeline: unknown pass 'tiles'; did you mean 'tile'?",
	"tile{label='a}":          "no closing '}'",
	"tile{size=1}":            "has no option 'size'; did you mean 'sizes'?",
	"tile{x}":                 "it has sizes, depth, unroll, label",
	"tile{depth}":             "option 'depth' of pass 'tile' needs a value",
	"tile{depth=128}":         `takes integers, not "128"`,
	"tile{unroll=2}":          `is true or false, not "2"`,
	strings.Repeat("a(", 100): "deeper than the limit of 64 levels",
}

func TestParsePipeline(t *testing.T) {
	for text, want := range pipelines {
		if got, err := passes.ParsePipeline(text, known); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range mistakes {
		if _, err := passes.ParsePipeline(text, known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

// FuzzPipeline checks that what is accepted prints as text that means the same.
func FuzzPipeline(f *testing.F) {
	for text := range pipelines {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pipeline, err := passes.ParsePipeline("builtin.module("+text+")", known)
		if err != nil {
			return
		}
		printed := passes.Nested{On: "builtin.module", Passes: pipeline}.String()
		again, err := passes.ParsePipeline(printed, known)
		if err != nil && !strings.Contains(err.Error(), "deeper than") || err == nil && !cmp.Equal(again, pipeline, cmpopts.EquateEmpty()) {
			t.Fatalf("%q prints as %q, which reads as %v, %v", text, printed, again, err)
		}
	})
}
