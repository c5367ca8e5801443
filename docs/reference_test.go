// Package docs_test keeps the manual true: it generates the references, and runs the commands that the pages show.
package docs_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
	"github.com/convir/convir/lower"
	"github.com/convir/convir/passes"
)

func TestReferencesAreCurrent(t *testing.T) {
	for name, write := range map[string]func(io.Writer){"ops": writeOps, "passes": writePasses} {
		page := bytes.NewBufferString("<!-- Generated from the code by 'make generate'. -->\n")
		write(page)
		goldie.New(t, goldie.WithFixtureDir("."), goldie.WithNameSuffix(".md")).Assert(t, name, page.Bytes())
	}
}

// prose keeps Markdown from reading a doc string's angle brackets and stars as markup.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, "|", `\|`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func writeOps(w io.Writer) {
	all := append([]*ir.Dialect{{Name: "builtin", Doc: "The op that holds a file.", Ops: []*ir.OpDef{ir.ModuleOp}}}, dialects.All()...)
	fmt.Fprint(w, `# Ops

Every op also has MLIR's generic form. A *pure* op may be merged, moved and dropped. The interpreter runs the
*interpreted* ones, and `+"`--canonicalize`"+` can simplify those that *fold*.

| Dialect | Ops | Purpose |
|---|---|---|
`)
	for _, d := range all {
		fmt.Fprintf(w, "| [%s](#%[1]s) | %d | %s |\n", d.Name, len(d.Ops), prose(d.Doc))
	}
	for _, d := range all {
		fmt.Fprintf(w, "\n## %s\n", d.Name)
		for _, def := range d.Ops {
			fmt.Fprintf(w, "\n### %s\n\n%s%s\n\n```mlir\n%s\n```\n", def.Name, prose(def.Doc), qualities(def), def.Example)
		}
	}
}

func implements[V ir.View](def *ir.OpDef) bool {
	_, ok := def.View(nil).(V)
	return ok
}

func qualities(def *ir.OpDef) string {
	var words []string
	for _, q := range []struct {
		word  string
		holds bool
	}{
		{"terminator", def.Traits&ir.Terminator != 0},
		{"pure", def.Traits&ir.Pure != 0},
		{"interpreted", implements[eval.Evaluator](def)},
		{"folds", implements[ir.Folder](def) || implements[passes.Canonicalizer](def)},
		{"generic form only", !implements[asm.Custom](def) && def != ir.ModuleOp},
	} {
		if q.holds {
			words = append(words, q.word)
		}
	}
	if words == nil {
		return ""
	}
	return " *(" + strings.Join(words, ", ") + ")*"
}

func writePasses(w io.Writer) {
	fmt.Fprint(w, "# Passes\n\nEach is a flag of [convir-opt](convir-opt.md), and a name in its pipelines.\n")
	for _, pass := range append(passes.Standard(nil), lower.Passes()...) {
		info := pass.Info()
		fmt.Fprintf(w, "\n## --%s\n\n%s\n", info.Name, strings.TrimSpace(prose(info.Summary+". "+info.Doc)))
		for i, o := range passes.Options(pass) {
			if i == 0 {
				fmt.Fprint(w, "\n| Option | Kind | Default | Meaning |\n|---|---|---|---|\n")
			}
			fmt.Fprintf(w, "| `%s` | %s | %s | %s |\n", o.Name, o.Kind, cmp.Or(o.Value, "none"), prose(o.Help))
		}
	}
}
