package tune

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	sampleProblem = "f16 g=1 m=9x9 n=64 k=3x3x32 9303cfebc54a750a"
	sampleWinner  = "gemm:m=32,n=32,k=64,wm=2,wn=2,stages=1,split=1"
)

// sample is a database of the first release, with made-up times. Every later release must read it.
func sample() string { return string(must(os.ReadFile("testdata/v1.tsv"))) }

func openText(t *testing.T, text string) (db *Database, warnings []string) {
	path := filepath.Join(t.TempDir(), "my plans.tsv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return must(Open(path, func(err error) { warnings = append(warnings, err.Error()) })), warnings
}

func TestTheStoredSampleOpensHoweverItWasSaved(t *testing.T) {
	unended := strings.TrimSuffix(sample(), "\n")
	for name, text := range map[string]string{
		"as stored": sample(), "CRLF": strings.ReplaceAll(sample(), "\n", "\r\n"), "no last newline": unended,
		"padded":                        strings.ReplaceAll(sample(), "\t", " \t "),
		"joined, with byte-order marks": "\uFEFF" + sample() + "\uFEFF" + sample(),
		"joined without a newline":      unended + sample(),
	} {
		db, warnings := openText(t, text)
		got := []string{db.Plans("gfx942", 304)(sampleProblem), db.Plans("gfx942", 0)(sampleProblem), db.Plans("gfx942", 80)(sampleProblem), db.Plans("gfx90a", 304)(sampleProblem)}
		if !slices.Equal(got, []string{sampleWinner, sampleWinner, "", ""}) || warnings != nil {
			t.Errorf("%s: %q, %q", name, got, warnings)
		}
	}
}

func TestDamageCostsOnlyItsOwnRowsAndIsKept(t *testing.T) {
	damaged := "2\ta later version\n" + sample() + strings.Repeat("\x00\xff\n", 100) + "1\tgfx942\t304\t" + sampleProblem + "\tgemm:m=3"
	db, warnings := openText(t, damaged)
	if db.Plans("gfx942", 304)(sampleProblem) != sampleWinner || len(warnings) != 6 ||
		!strings.Contains(warnings[0], "plans.tsv:1:1: warning") || !strings.Contains(warnings[5], "97 more rows") {
		t.Errorf("%q", warnings)
	}
	entry := Entry{Key{"sm_80", 108, "p"}, "plain", 1, 2}
	if err := db.Save(entry); err != nil || string(must(os.ReadFile(db.path))) != damaged+"\n1\tsm_80\t108\tp\tplain\t1.00\t2.00\n" {
		t.Errorf("%v; the file is %q", err, must(os.ReadFile(db.path)))
	}
	if entry.Problem = "a\tb"; db.Save(entry) == nil {
		t.Error("saved a row with a stray tab")
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	const writers, rows = 4, 5
	path, warn := filepath.Join(t.TempDir(), "new folder", "tuning.tsv"), func(err error) { t.Error(err) }
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for row := range rows {
				if err := must(Open(path, warn)).Save(Entry{Key{"gfx942", writer, fmt.Sprint(row)}, "plain", 1, 1}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if n := len(must(Open(path, warn)).entries); n != writers*rows {
		t.Errorf("%d rows are left", n)
	}
}

// Whatever a file holds, a row appended to it is read back, and the rows before it stay as they were.
func FuzzDatabase(f *testing.F) {
	f.Add(sample())
	f.Add("1\ta\t-1\t#\t\tNaN\t1e999# version")
	f.Fuzz(func(t *testing.T, text string) {
		added, ignore := Entry{Key{"gfx942", 1, "p"}, "plain", 1, 2}, func(error) {}
		before, after := parse("db", text, ignore), parse("db", text+"\n"+added.row(), ignore)
		if !slices.EqualFunc(append(before, added), after, func(a, b Entry) bool { return a.row() == b.row() }) {
			t.Errorf("%v became %v", before, after)
		}
	})
}
