package asm_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

func parse(text string) (ir.Module, error) {
	return asm.Parse("in.mlir", []byte(text), asm.Options{Dialects: dialects.All(), AllowUnregistered: true})
}

func withAttr(attr string) string { return `"t.op"() {a = ` + attr + `} : () -> ()` }

// chain returns count lines, in which %[1]d is the line's number and %[2]d that of the one before.
func chain(count int, line string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&text, line+"\n", i, i-1)
	}
	return text.String()
}

func TestInputPastALimitIsRefusedAtItsPlace(t *testing.T) {
	const million, deep = 1_000_000, "deeper than the limit of 256"
	many := func(text string) string { return strings.Repeat(text, million) }
	for name, c := range map[string]struct{ text, want string }{
		"arrays":             {withAttr(many("[") + many("]")), deep},
		"unclosed arrays":    {"#a = " + many("["), deep},
		"dictionaries":       {withAttr(many("{a = ") + many("}")), deep},
		"regions":            {many("module {") + many("}"), deep},
		"generic regions":    {many(`"t.op"() ({`), deep},
		"function types":     {"!t = " + many("("), deep},
		"element types":      {"!t = " + many("tensor<"), deep},
		"short types":        {"%y = migraphx.relu %x : " + many("<"), deep},
		"dense lists":        {withAttr("dense<" + many("[") + "> : tensor<1xi8>"), "do not follow the shape"},
		"parentheses":        {"#a = affine_map<(i) -> (" + many("(") + ")>", deep},
		"minus signs":        {"#a = affine_map<(i) -> (" + many("-") + "i)>", deep},
		"divisions":          {"#a = affine_map<(i) -> (i" + many(" mod 7") + ")>", deep},
		"locations":          {"#a = loc(" + many("fused[") + ")", deep},
		"symbol paths":       {withAttr(many("@a::") + "@a"), deep},
		"nested aliases":     {"#a0 = 1\n" + chain(1000, "#a%[1]d = [#a%[2]d]"), deep},
		"doubling attrs":     {"#a0 = 1\n" + chain(100, "#a%[1]d = [#a%[2]d, #a%[2]d]"), "expands to more than the limit"},
		"doubling types":     {"!t0 = i1\n" + chain(100, "!t%[1]d = (!t%[2]d) -> (!t%[2]d)"), "expands to more than the limit"},
		"uses of an alias":   {`#a = "` + many("a") + "\"\n" + strings.Repeat(withAttr("#a")+"\n", 300), "aliases in this file expand"},
		"a size of 2^62":     {"!t = tensor<4611686018427387904xf32>", "at most 2^48 elements"},
		"a product of 2^64":  {"!t = memref<4294967296x4294967296xf32>", "at most 2^48 elements"},
		"a dialect's size":   {"!t = !migraphx.shaped<4611686018427387904xf32, 1>", "elements"},
		"a size of 2^64":     {"!t = vector<18446744073709551616xf32>", "does not fit in 64 bits"},
		"rank":               {"!t = tensor<" + many("1x") + "f32>", "at most 64 dimensions"},
		"affine constants":   {"#a = affine_map<(i) -> (i * 4294967296 * 4294967296)>", "grow past 2^60"},
		"affine operands":    {"#a = affine_map<(i) -> (i" + many(" + i") + ")>", "at most 1024 operands"},
		"operands":           {`"t.op"(%x` + many(", %x") + ")", "more than the limit of 1048576 tokens"},
		"results":            {many("%x, "), "more than the limit of 1048576 tokens"},
		"a claimed literal":  {withAttr("dense<[1]> : tensor<1099511627776xi8>"), "at most 67108864 elements"},
		"a literal too long": {withAttr("dense<[1" + many(", 1") + "]> : tensor<2xi8>"), "more than the 2 elements"},
		"file size":          {strings.Repeat(" ", asm.MaxFileSize+1), "larger than the limit"},
		"file tokens":        {"#a = array<i8: 1" + strings.Repeat(",1", 1<<24) + ">", "more than the limit of 16777216 tokens"},
	} {
		_, err := parse(c.text)
		if d, ok := errors.AsType[*ir.Diagnostic](err); !ok || d.Loc.Line < 1 || d.Loc.Col < 1 || !strings.Contains(d.Message, c.want) {
			t.Errorf("%s: got %v, want a located error with %q", name, err, c.want)
		} else if len(d.Error()) > 2000 {
			t.Errorf("%s: the message is %d bytes long", name, len(d.Error()))
		}
	}
}

func TestInputNearALimitIsRead(t *testing.T) {
	for name, text := range map[string]string{
		"regions":  strings.Repeat("module {", 250) + strings.Repeat("}", 250),
		"arrays":   withAttr(strings.Repeat("[", 250) + strings.Repeat("]", 250)),
		"rank":     withAttr("tensor<" + strings.Repeat("1x", 64) + "f32>"),
		"splat":    withAttr("dense<1> : tensor<281474976710656xi8>"),
		"operands": `%x = "t.x"() : () -> i1 "t.op"(%x` + strings.Repeat(", %x", 9999) + ") : (i1" + strings.Repeat(", i1", 9999) + ") -> ()",
		"blocks": `"t.op"() ({ %v0 = "t.x"()` + chain(20_000, `[^%[1]d] : () -> i1 ^%[1]d: "t.use"(%%v%[2]d) : (i1) -> () %%v%[1]d = "t.x"()`) +
			": () -> i1 }) : () -> ()",
	} {
		module, err := parse(text)
		if err == nil {
			_, err = parse(asm.String(module.Op))
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
