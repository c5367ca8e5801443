// Package target describes the chips that convir compiles for. A target is
// data: a new chip of a known family is one more row in a table.
package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// Vendor picks the back end.
type Vendor uint8

// The back ends.
const (
	AMD Vendor = iota
	NVIDIA
	Host
)

// Feature is a set of abilities that schedules ask about.
type Feature uint

// The features.
const (
	// BufferLoads read zero from an offset that is out of range.
	BufferLoads Feature = 1 << iota
	// AsyncCopy moves global to shared memory without registers.
	AsyncCopy
	// LoadMatrix reads matrix fragments from shared memory, transposed if need be.
	LoadMatrix
	// TensorCopy is the tensor memory accelerator, with warpgroup matrix instructions.
	TensorCopy
	// EarlyLaunch lets a kernel start while the one before it drains.
	EarlyLaunch
	// DotProducts add two products of f16, or four of int8, to a lane's sum in one instruction.
	DotProducts
)

// Target is one chip.
type Target struct {
	Name   string // "gfx942", "sm_90", "x86-64-v4"
	Vendor Vendor
	// Triple, CPU and Attrs are what LLVM calls it.
	Triple, CPU, Attrs string
	Features           Feature
	Matrix             []Instruction // the best first

	Wave        int // lanes in a wave; 1 on the host
	Units       int // compute units or multiprocessors of a typical part; threads on the host
	SharedBytes int // of shared memory that a block may have; on the host, of a core's second-level cache
	Registers   int // 32-bit registers that a lane may have; on the host, vector registers
	VectorBytes int // of the widest load
	Banks       int // of shared memory, 4 bytes wide each; 0 on the host
	Dies        int // that take blocks in turn and each have their own cache; 0 if the chip is not divided so

	// Rates of a typical part, for cost models and the floor that bench shows.
	MatrixFLOPs, VectorFLOPs float64 // a second: f16 on matrix units, and f32 FMA
	MemoryBytes              float64 // a second
}

// Has reports whether the target has all of the features.
func (t Target) Has(f Feature) bool { return t.Features&f == f }

// Instructions returns the matrix instructions that multiply elem by elem, the best first.
func (t Target) Instructions(elem ir.Type) []Instruction {
	return slices.DeleteFunc(slices.Clone(t.Matrix), func(in Instruction) bool { return in.Elem != elem })
}

// All returns every known target.
func All() []Target { return slices.Concat(amdTargets(), nvidiaTargets(), hostTargets()) }

// Lookup returns the target of that name. "host" is the processor at hand, and
// an AMD name may carry a triple and features, as in amdgcn-amd-amdhsa:gfx90a:sramecc+:xnack-.
func Lookup(name string) (Target, error) {
	chip := strings.TrimLeft(strings.TrimPrefix(name, amdTriple), ":-")
	chip, _, _ = strings.Cut(chip, ":")
	if chip == "host" {
		chip = hostName()
	}
	known := []string{"host"}
	for _, t := range All() {
		if chip == t.Name || chip == t.CPU {
			return t, nil
		}
		known = append(known, t.Name)
	}
	return Target{}, fmt.Errorf("unknown architecture %q; the known ones are %s", name, strings.Join(known, ", "))
}
