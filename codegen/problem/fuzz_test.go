package problem

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
)

func seedTexts() []string {
	texts := slices.Sorted(maps.Keys(badLines))
	for _, test := range goodLines {
		texts = append(texts, test.text)
	}
	return texts
}

// checkAnyText holds that a text gives a located error, or problems whose modules verify. It returns how many.
func checkAnyText(t *testing.T, text string) int {
	args := strings.Split(text, " ")
	if own, line := SplitArgs(ownFlags(), args); len(own)+len(line) != len(args) {
		t.Fatalf("%q was split into %q and %q", args, own, line)
	}
	problems, err := read(text)
	if d, located := errors.AsType[*ir.Diagnostic](err); err != nil && (!located || d.Loc.Line == 0 || d.Error() == "") {
		t.Fatalf("%q: the error has no place: %v", text, err)
	}
	if !IsDriverText(text) && err == nil && !strings.Contains(text, "func.func") {
		t.Fatalf("%q has problems, but would be taken for MLIR", text)
	}
	for _, p := range problems {
		if _, err := p.Module(p.Loc); err != nil {
			t.Fatalf("%q was read, but is not valid: %v", text, err)
		}
	}
	return len(problems)
}

func FuzzReadLines(f *testing.F) {
	for _, text := range seedTexts() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkAnyText(t, text) })
}

// Changing whole words reaches the arithmetic behind the flags, which changing bytes seldom does.
func TestRandomlyEditedLines(t *testing.T) {
	random, texts := rand.New(rand.NewPCG(6, 2)), seedTexts()
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	anyWord := strings.Fields(strings.Join(texts, " "))
	values := []string{"0", "1", "2", "3", "4", "7", "-1", "65536", "2147483647", "trans", "same", "NHWC", "01NGC", "CHWN"}
	accepted := 0
	for range 4000 {
		words := strings.Split(pick(texts), " ")
		for range 1 + random.IntN(4) {
			if random.IntN(5) == 0 {
				words[random.IntN(len(words))] = pick(anyWord)
			} else {
				words = append(words, "--"+driverFlags[random.IntN(len(driverFlags))].long, pick(values))
			}
		}
		accepted += min(checkAnyText(t, strings.Join(words, " ")), 1)
	}
	if accepted < 400 {
		t.Errorf("only %d lines were accepted, so little was tested", accepted)
	}
}
