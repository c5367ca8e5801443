package amdlayouts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/target"
)

// entries returns where each lane's elements lie in A, B and D.
func entries(in target.Instruction, wave int) map[Place]Entry {
	all := map[Place]Entry{}
	for matrix, f := range map[string]target.Fragment{"A": in.A, "B": in.B, "D": in.D} {
		for lane := range wave {
			for element := range f.Len {
				row, col := f.At(affine.Const(lane), element)
				if matrix == "B" {
					row, col = col, row
				}
				all[Place{Matrix: matrix, Lane: lane, Element: element}] = Entry{Row: row.Constant(), Col: col.Constant()}
			}
		}
	}
	return all
}

func TestFragmentsCoverTheirMatrices(t *testing.T) {
	for _, chip := range target.All() {
		for _, in := range chip.Matrix {
			held := map[string]map[Entry]int{"A": {}, "B": {}, "D": {}}
			for place, entry := range entries(in, chip.Wave) {
				held[place.Matrix][entry]++
			}
			for matrix, size := range map[string][2]int{"A": {in.M, in.K}, "B": {in.K, in.N}, "D": {in.M, in.N}} {
				copies := 1
				if strings.HasPrefix(chip.Name, "gfx11") && matrix != "D" {
					copies = 2
				}
				for i := range size[0] * size[1] {
					entry := Entry{Row: i / size[1], Col: i % size[1]}
					if n := held[matrix][entry]; n != copies || len(held[matrix]) != size[0]*size[1] {
						t.Fatalf("%s %dx%dx%d %v: %s has %d entries, and %+v is held %d times", chip.Name, in.M, in.N, in.K, in.Elem, matrix, len(held[matrix]), entry, n)
					}
				}
			}
		}
	}
}

func TestCompilerLayoutsAgainstAMDTables(t *testing.T) {
	tables := Tables(t)
	// The tables are by family. gfx950 shares gfx942's, but for its instructions of twice the depth, which have none.
	relatives := map[string]string{"gfx950": "gfx942", "gfx1101": "gfx1100", "gfx1102": "gfx1100", "gfx1150": "gfx1100", "gfx1151": "gfx1100", "gfx1200": "gfx1201"}
	for _, chip := range target.All() {
		if chip.Vendor != target.AMD {
			continue
		}
		for _, in := range chip.Matrix {
			elem := in.Elem.String()
			if !ir.IsFloat(in.Elem) {
				elem = "iu?8"
			} else if ir.Bits(in.Elem) == 8 {
				elem = "fp8_fp8"
			}
			mnemonic := regexp.MustCompile(fmt.Sprintf(`_%dx%dx%d_?%s(_1k)?$`, in.M, in.N, in.K, elem))
			i := slices.IndexFunc(tables, func(table Table) bool {
				return (table.Arch == chip.Name || table.Arch == relatives[chip.Name]) && mnemonic.MatchString(table.Mnemonic)
			})
			if i >= 0 {
				tables[i].Compare(t, entries(in, chip.Wave))
			} else if doubleDepth := in.A.Len*ir.Bytes(in.Elem) == 16; chip.Name != "gfx950" || !doubleDepth {
				t.Errorf("%s has no table that matches %v", chip.Name, mnemonic)
			}
		}
	}
}
