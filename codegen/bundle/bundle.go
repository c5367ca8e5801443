// Package bundle stores a compiled program with its launch plan, so that it
// runs where there is no LLVM, and prints that plan for callers in other languages.
//
// A bundle is executable code. Reading one finds damage, and plans that point
// outside their buffers; it cannot make a stranger's kernels safe to run.
//
// The file, with integers little-endian:
//
//	8 bytes   "\x89CONVIR\n"
//	uint32    format version
//	uint32    length of the plan, the code and the source, one each
//	...       the plan (the JSON of [Plan]), the code and the source
//	32 bytes  SHA-256 of all that comes before
package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir/asm"
)

// Version is the format that is written. Every earlier one is read too.
const Version = 1

// MaxBytes limits the size of a bundle. It is the most that the tools read of any file.
const MaxBytes = asm.MaxFileSize

const magic = "\x89CONVIR\n"

// Bundle is a program, and what it was compiled from.
type Bundle struct {
	Program *runtime.Program
	// Source is IR text against which results can be verified. It may be empty.
	Source []byte
}

type header struct {
	Magic              [len(magic)]byte
	Version            uint32
	Plan, Code, Source uint32
}

// Is reports whether data starts as a bundle does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic[:len(magic)-1])) }

// Encode returns the bundle's file. The same bundle always gives the same bytes.
func (b Bundle) Encode() ([]byte, error) {
	plan, err := Plan(b.Program)
	if err != nil {
		return nil, err
	}
	return seal(plan, b.Program.Code, b.Source)
}

func seal(plan, code, source []byte) ([]byte, error) {
	if err := checkSize(binary.Size(header{})+len(plan)+len(code)+len(source)+sha256.Size, len(plan)); err != nil {
		return nil, err
	}
	head, err := binary.Append(nil, binary.LittleEndian,
		header{[len(magic)]byte([]byte(magic)), Version, uint32(len(plan)), uint32(len(code)), uint32(len(source))})
	body := slices.Concat(head, plan, code, source)
	sum := sha256.Sum256(body)
	return append(body, sum[:]...), err
}

func checkSize(whole, plan int) error {
	if whole > MaxBytes || plan > MaxPlanBytes {
		return fmt.Errorf("the bundle has %d bytes and its plan %d, but the limits are %d and %d", whole, plan, MaxBytes, MaxPlanBytes)
	}
	return nil
}

// Decode checks and reads a bundle's file. The result shares memory with data.
func Decode(data []byte) (Bundle, error) {
	if !Is(data) {
		return Bundle{}, errors.New("the file is not a convir bundle")
	}
	var h header
	start, err := binary.Decode(data, binary.LittleEndian, &h)
	code := start + int(h.Plan)
	source := code + int(h.Code)
	end := source + int(h.Source)
	switch {
	case err != nil:
		return Bundle{}, fmt.Errorf("the bundle is damaged: it ends within its header, after %d bytes", len(data))
	case string(h.Magic[:]) != magic:
		return Bundle{}, errors.New("the bundle is damaged: its line ends were changed, as if it were text")
	case h.Version < 1 || h.Version > Version:
		return Bundle{}, fmt.Errorf("the bundle has format version %d, but this convir reads versions 1 to %d", h.Version, Version)
	case end+sha256.Size > MaxBytes:
		return Bundle{}, checkSize(end+sha256.Size, int(h.Plan))
	case len(data) != end+sha256.Size:
		return Bundle{}, fmt.Errorf("the bundle is damaged: it has %d bytes, but its header says %d", len(data), end+sha256.Size)
	case sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]):
		return Bundle{}, errors.New("the bundle is damaged: its checksum does not match")
	}
	if err := checkSize(len(data), int(h.Plan)); err != nil {
		return Bundle{}, err
	}
	program, err := parsePlan(data[start:code])
	if err != nil {
		return Bundle{}, fmt.Errorf("the bundle's launch plan is invalid: %w", err)
	}
	program.Code = slices.Clip(data[code:source])
	return Bundle{program, slices.Clip(data[source:end])}, nil
}
