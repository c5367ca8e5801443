package asm_test

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

const clean = `#map = affine_map<(d0) -> (d0 * 2)>
module {
  func.func @f(%arg0: f32) -> f32 attributes {map = #map} {
    %0 = arith.addf %arg0, %arg0 : f32
    return %0 : f32
  }
}
`

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll("// old\n"+clean, "\n", "\r"),
		"byte-order mark":    "\uFEFF" + clean,
		"tabs":               strings.ReplaceAll(clean, " ", "\t"),
		"no last newline":    strings.TrimSpace(clean),
		"a last comment":     clean + "// end",
		"one line":           strings.ReplaceAll(clean, "\n", " "),
		"a token a line":     strings.ReplaceAll(clean, " ", "\n"),
		"non-ASCII comments": strings.ReplaceAll(clean, "\n", " // größe } \" 畳み込み\n"),
		"Latin-1 comments":   strings.ReplaceAll(clean, "\n", " // gr\xf6\xdfe\n"),
	} {
		if module, err := parse(text); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := asm.String(module.Op); got != clean {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for text, want := range map[string]string{
		wide:                                     "in.mlir:1:1: error: this file is UTF-16",
		"\x1b[1mmodule {}":                       "in.mlir:1:1: error: this is a terminal's escape code; save the text without colours\n\uFFFD[1mmodule",
		"// x\rmodule @ {}\r":                    "in.mlir:2:8: error: expected a letter",
		"ML\xefR\x0b":                            "in.mlir:1:1: error: this is MLIR bytecode",
		strings.ReplaceAll(clean, " ", "\u00a0"): `in.mlir:1:5: error: unexpected character '\u00a0'`,
		"\uFEFF// x\r\n\tmodule @ {}\r\n":        "in.mlir:2:9: error: expected a letter, '_' or a quoted name after '@'\n\tmodule @ {}\n\t       ^",
	} {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Ops of one outline share a syntax struct, and where an op ends can depend on the op after it.
func TestOpsWrittenAlikeStayApart(t *testing.T) {
	const text = `module {
  func.func private @a(f32)
  func.func private @b(i1) -> i8
  func.func private @c(f16) attributes {x}
  func.func private @d(index)
  func.func @e(%arg0: f32, %arg1: f16) {
    %0 = arith.subf %arg0, %arg0 : f32
    %1 = arith.subf %arg1, %arg1 : f16
    %2 = arith.subf %0, %arg0 : f32
    %3 = arith.subf %arg0, %2 : f32
    %4 = arith.subf %3, %3 fastmath<nnan> : f32
    %5 = arith.subf %4, %3 fastmath<ninf> : f32
    %6 = arith.subf %5, %3 fastmath<nnan> : f32
    return
  }
}
`
	if module, err := parse(text); err != nil {
		t.Error(err)
	} else if got := asm.String(module.Op); got != text {
		t.Errorf("got\n%s", got)
	}
}

func TestEveryGrammarBuildsAndReadsItsExample(t *testing.T) {
	for _, dialect := range dialects.All() {
		for _, def := range dialect.Ops {
			if def.Doc == "" || !strings.Contains(def.Example, def.Name) {
				t.Errorf("%s needs a Doc, and an Example that shows it", def.Name)
			} else if custom, ok := def.View(nil).(asm.Custom); ok {
				if err := cmp.Or(custom.Grammar().Check(), checkExample(def)); err != nil {
					t.Errorf("%s: %v", def.Name, err)
				}
			}
		}
	}
}

var (
	undeclared = regexp.MustCompile(`^use of undeclared SSA value name '(%\w+)'`)
	// An example shows its op alone, without the parent, the symbol or the definitions of operands that it may need.
	misplaced = regexp.MustCompile(`^'[\w.]+' op (names @|must (end|stand|be directly) |.*must be a constant|.* is i7$)`)
	mistyped  = regexp.MustCompile(`^use of value '(%\w+)' expects different type than prior uses: '(.*)' vs 'i7'`)
)

// checkExample reads an op's example in a block whose arguments are the values that the parser asks for.
func checkExample(def *ir.OpDef) error {
	free := map[string]string{}
	for {
		var args []string
		for name, t := range free {
			args = append(args, name+": "+t)
		}
		_, err := parse(fmt.Sprintf("\"t.scope\"() ({\n^entry(%s):\n%s\n}) : () -> ()", strings.Join(args, ", "), def.Example))
		d, failed := errors.AsType[*ir.Diagnostic](err)
		if !failed || misplaced.MatchString(d.Message) {
			return nil
		}
		if m := undeclared.FindStringSubmatch(d.Message); m != nil && free[m[1]] == "" {
			free[m[1]] = "i7"
		} else if m := mistyped.FindStringSubmatch(d.Message); m != nil && free[m[1]] == "i7" {
			free[m[1]] = m[2]
		} else {
			return err
		}
	}
}
