// Package amdsim executes AMDGPU code objects instruction by instruction.
//
// Each line of the disassembly is decoded once into a few steps, which are
// closures over register numbers. A workgroup runs its waves one after another,
// each up to its next barrier, and workgroups are spread over the host's cores.
// What would be a silent error on hardware is a fault here; docs/simulator.md
// lists the checks and what is not modelled.
package amdsim

import (
	"context"
	"fmt"

	"github.com/convir/convir/codegen/internal/amdobj"
)

// Program is a code object that is ready to run. It is safe for concurrent use.
type Program struct {
	kernels map[string]*kernel
}

type kernel struct {
	*amdobj.Kernel
	chip    chip
	image   []byte
	listing amdobj.Listing
	code    []instruction // one for each line of the listing
	// vectorsUsed is how many VGPRs, and how many AGPRs, the code names.
	vectorsUsed [2]int
}

// instruction is a decoded line.
type instruction struct {
	steps []step
	// needs are the register halves that no load may still be on its way to.
	needs []slot
}

type step func(*wave)

// Load decodes every kernel of an object. It refuses, by name, any instruction or modifier that it does not model.
func Load(ctx context.Context, object *amdobj.Object) (*Program, error) {
	chip, err := chipNamed(object.Arch)
	if err != nil {
		return nil, err
	}
	listing, err := object.Disassemble(ctx)
	if err != nil {
		return nil, err
	}
	p := &Program{map[string]*kernel{}}
	for i := range object.Kernels {
		k := &kernel{Kernel: &object.Kernels[i], chip: chip, image: object.Image}
		if err := k.decode(listing.Of(k.Kernel)); err != nil {
			return nil, err
		}
		p.kernels[k.Name] = k
	}
	return p, nil
}

func (k *kernel) decode(listing amdobj.Listing) error {
	const nearestEvenWithDenormals = 0xf0
	if mode := k.Descriptor.Rsrc1 >> 12 & 0xff; mode != nearestEvenWithDenormals {
		return fmt.Errorf("kernel %s has float mode %#x; the simulator only rounds to nearest and keeps denormals", k.Name, mode)
	}
	if len(listing) == 0 {
		return fmt.Errorf("kernel %s has no instructions", k.Name)
	}
	k.listing, k.code = listing, make([]instruction, len(listing))
	for i, line := range listing {
		d := decoder{kernel: k}
		if d.decode(line); d.err != nil {
			return fmt.Errorf("the simulator cannot run %s: %w", k.describe(i), d.err)
		}
		k.code[i] = d.instruction
	}
	return nil
}

// describe names an instruction for a message.
func (k *kernel) describe(pc int) string {
	return fmt.Sprintf("`%s` at %s+%#x", k.listing[pc].Text, k.Name, k.listing[pc].Address-k.Entry)
}
