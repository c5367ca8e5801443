// Package amdlayouts reads AMD's tables of matrix operand layouts, for tests.
//
// The tables are the output of AMD's Matrix Instruction Calculator. They are not
// part of this project: the variable CONVIR_SHARED names a folder that has them under amd-layouts.
package amdlayouts

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Place is an element of a lane's part of the matrix A, B or D.
type Place struct {
	Matrix        string
	Lane, Element int
}

// Entry is a position in a matrix. A is M x K, B is K x N, and D is M x N.
type Entry struct{ Row, Col int }

// Table is the layout of one instruction.
type Table struct {
	Arch     string // one chip of the family that it is for
	Mnemonic string
	Entries  map[Place]Entry
}

var chips = map[string]string{"cdna1": "gfx908", "cdna2": "gfx90a", "cdna3": "gfx942", "rdna3": "gfx1100", "rdna4": "gfx1201"}

// Tables returns all the tables, or skips the test if CONVIR_SHARED is not set.
func Tables(t *testing.T) []Table {
	t.Helper()
	shared := os.Getenv("CONVIR_SHARED")
	if shared == "" {
		t.Skip("CONVIR_SHARED does not name a folder with AMD's layout tables")
	}
	folder := filepath.Join(shared, "amd-layouts")
	files, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var tables []Table
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".csv"); ok {
			family, mnemonic, _ := strings.Cut(name, "-")
			tables = append(tables, Table{chips[family], mnemonic, read(t, filepath.Join(folder, file.Name()))})
		}
	}
	if len(tables) == 0 {
		t.Fatalf("%s holds no tables", folder)
	}
	return tables
}

// read parses rows of matrix,row,col,lane,element.
func read(t *testing.T, path string) map[Place]Entry {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.FieldsPerRecord = 5
	records, err := reader.ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("%s has %d rows: %v", path, len(records), err)
	}
	entries := map[Place]Entry{}
	for _, record := range records[1:] {
		var n [4]int
		for i := range n {
			if n[i], err = strconv.Atoi(record[i+1]); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
		}
		entries[Place{record[0], n[2], n[3]}] = Entry{n[0], n[1]}
	}
	return entries
}

// Compare fails the test unless got has exactly the table's entries.
func (table Table) Compare(t *testing.T, got map[Place]Entry) {
	t.Helper()
	if len(got) != len(table.Entries) {
		t.Errorf("%s %s: got %d elements, want %d", table.Arch, table.Mnemonic, len(got), len(table.Entries))
	}
	for place, want := range table.Entries {
		if entry, ok := got[place]; !ok || entry != want {
			t.Errorf("%s %s: %+v holds %+v (present: %t), want %+v", table.Arch, table.Mnemonic, place, entry, ok, want)
			return
		}
	}
}
