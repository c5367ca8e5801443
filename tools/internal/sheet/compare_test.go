package sheet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
)

func TestReadTimings(t *testing.T) {
	const clean = "[{a/x 1.5 [9]} {b 20 []}]"
	for text, want := range map[string]string{
		"# GPU\na/x\t1.5\t9\nb\t20\n":                         clean,
		"\uFEFF# GPU\r\na/x \t 1.5\t9\r\n\r\nb\t2e1":          clean,
		"# GPU\ra/x\t1.5\t9\rb\t20\r":                         clean,
		"\"# GPU\"\n\"a/x\"\t\"1.5\"\t\"9\"\n\"b\"\t\"20\"\n": clean,
		"a,1.5\n":        "peer.tsv:1:1: error: a row must begin with a name, a tab and microseconds, but this one has no tab",
		"a\t1\nb\t1,5\n": `peer.tsv:2:1: error: the time is "1,5"`,
		"a\tNaN\n":       `the time is "NaN"`,
		"# nothing\n":    "peer.tsv holds no times",
	} {
		timings, err := ReadTimings(&ir.Source{Name: "peer.tsv", Text: text})
		if got := fmt.Sprint(timings, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}
