// Package report describes compiled AMD kernels: their resources, their
// occupancy and their main loop. Everything in it is a count, never a measured speed.
package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/codegen/internal/amdobj"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/sim"
)

// Report describes a program's kernels, in the order of their first launch.
type Report struct {
	Arch              string
	CodeObjectVersion int
	Kernels           []Kernel
}

// Kernel is what the code object says about one kernel.
type Kernel struct {
	Name, Plan  string
	Grid, Block [3]int
	// VGPRs is the vector registers that limit occupancy; on CDNA it covers the AGPRs.
	VGPRs, AGPRs, SGPRs    int
	VGPRSpills, SGPRSpills int
	LDSBytes               int // for each workgroup
	ScratchBytes           int // for each lane
	Occupancy              Occupancy
	Whole                  Mix // all of the kernel's code
	// MainLoop is nil if the kernel has no loop.
	MainLoop *Mix
	// Counts is nil unless the kernel has run on the simulator.
	Counts *sim.Counts
}

// New reads a program's code object. It fails if the metadata is invalid or disagrees with a launch.
func New(ctx context.Context, p *runtime.Program) (*Report, error) {
	unit, ok := computeUnits[p.Arch]
	if !ok {
		return nil, fmt.Errorf("kernel reports are for AMD targets, such as gfx942, and this program is for %s", p.Arch)
	}
	object, err := amdobj.Read(p.Code)
	if err != nil {
		return nil, err
	}
	listing, err := object.Disassemble(ctx)
	if err != nil {
		return nil, err
	}
	r := &Report{Arch: p.Arch, CodeObjectVersion: object.Version}
	for _, f := range p.Functions {
		for _, l := range f.Launches {
			k := object.Kernel(l.Kernel)
			if err := checkLaunch(l, k); err != nil {
				return nil, fmt.Errorf("kernel %q %w", l.Kernel, err)
			}
			if slices.ContainsFunc(r.Kernels, func(k Kernel) bool { return k.Name == l.Kernel }) {
				continue
			}
			r.Kernels = append(r.Kernels, Kernel{
				Name: k.Name, Plan: l.Plan, Grid: l.Grid, Block: l.Block,
				VGPRs: k.VGPRs, AGPRs: k.AGPRs, SGPRs: k.SGPRs, VGPRSpills: k.VGPRSpills, SGPRSpills: k.SGPRSpills,
				LDSBytes: k.LDSBytes + l.Shared, ScratchBytes: k.ScratchBytes,
				Occupancy: unit.occupancy(k.Metadata, threads(l), k.LDSBytes+l.Shared),
				Whole:     *mixOf(listing.Of(k)), MainLoop: mainLoop(listing.Of(k)),
			})
		}
	}
	return r, nil
}

func threads(l runtime.Launch) int { return l.Block[0] * l.Block[1] * l.Block[2] }

func checkLaunch(l runtime.Launch, k *amdobj.Kernel) error {
	if k == nil {
		return errors.New("is not in the code object")
	}
	if threads(l) < 1 || threads(l) > k.MaxBlock {
		return fmt.Errorf("is launched with %d work-items, but its metadata allows 1 to %d", threads(l), k.MaxBlock)
	}
	explicit := slices.DeleteFunc(slices.Clone(k.Args), amdobj.Arg.Hidden)
	if len(explicit) != len(l.Args) {
		return fmt.Errorf("is launched with %d arguments, but its metadata has %d", len(l.Args), len(explicit))
	}
	return nil
}

// AddCounts adds what the kernels did when they last ran on a device. Only a simulator has anything to add.
func (r *Report) AddCounts(device runtime.Device) {
	counted := sim.Counted(device)
	for i := range r.Kernels {
		if counts, ok := counted[r.Kernels[i].Name]; ok {
			r.Kernels[i].Counts = &counts
		}
	}
}
