package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fenced    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	namedFile = regexp.MustCompile(`^(?://|#) ([\w-]+\.(?:mlir|txt))\n`)
	prompt    = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pages() []string { return append(must(filepath.Glob("../*.md")), must(filepath.Glob("*.md"))...) }

// TestCommands runs the "$ " lines of each page's console blocks, in a folder that links to the repository's.
// A block that starts with a comment such as "// conv.mlir" is saved there under that name.
func TestCommands(t *testing.T) {
	root, bin := must(filepath.Abs("..")), t.TempDir()
	if messages, err := exec.Command("go", "build", "-o", bin, "../tools/...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, messages)
	}
	for _, page := range pages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			s := shell{t: t, root: root, bin: bin, dir: t.TempDir()}
			s.run(`ln -s "$ROOT"/*/ .`, "")
			for _, block := range fenced.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
				s.follow(block[1], block[2])
			}
		})
	}
}

type shell struct {
	t              *testing.T
	root, bin, dir string
}

func (s shell) follow(language, text string) {
	if name := namedFile.FindStringSubmatch(text); name != nil {
		if err := os.WriteFile(filepath.Join(s.dir, name[1]), []byte(text), 0o666); err != nil {
			s.t.Fatal(err)
		}
	}
	if language != "console" {
		return
	}
	commands, outputs := prompt.FindAllStringSubmatch(text, -1), prompt.Split(text, -1)
	if outputs[0] != "" {
		s.t.Errorf("a console block must start with '$ ':\n%s", text)
	}
	for i, command := range commands {
		s.run(command[1], outputs[i+1])
	}
}

// run checks that the command fails just if the page shows an error, and that it prints the lines shown, in order.
// Others may come between them, and "..." stands for any text.
func (s shell) run(command, shown string) {
	const prelude = `set -o pipefail; go() (cd "$ROOT" && command go "$@"); `
	cmd := exec.CommandContext(s.t.Context(), "bash", "-c", prelude+command)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), "ROOT="+s.root, "PATH="+s.bin+":"+os.Getenv("PATH"), "CONVIR_TUNING_DB="+filepath.Join(s.dir, "tuning"))
	printed, err := cmd.CombinedOutput()
	if (err != nil) != strings.Contains(shown, "error:") {
		s.t.Fatalf("$ %s\nended with %v, after printing\n%s", command, err, printed)
	}
	rest := printed
	for line := range strings.Lines(shown) {
		if line = strings.TrimSpace(line); line == "" || line == "..." {
			continue
		}
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), " ", `[ \t]+`)
		at := regexp.MustCompile(`(?m)^[ \t]*` + strings.ReplaceAll(pattern, `\.\.\.`, ".*") + `[ \t]*$`).FindIndex(rest)
		if at == nil {
			s.t.Fatalf("$ %s\ndid not print\n%s\nbut\n%s", command, line, printed)
		}
		rest = rest[at[1]:]
	}
}
