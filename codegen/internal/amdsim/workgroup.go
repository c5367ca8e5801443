package amdsim

import (
	"context"
	"fmt"
)

// workgroup is the state that one host thread reuses for each workgroup that it runs.
type workgroup struct {
	*kernel
	block  [3]int
	memory regions
	recent region // the last one accessed
	lds    lds
	waves  []*wave
	counts Counts
	tiles  tiles
}

func newWorkgroup(k *kernel, d Dispatch, memory regions) *workgroup {
	g := &workgroup{kernel: k, block: d.Block, memory: memory, lds: newLDS(k.LDSBytes + d.Shared)}
	for first := 0; first < volume(d.Block); first += k.Wave {
		g.waves = append(g.waves, &wave{workgroup: g, all: ones(k.Wave), scratch: make([]byte, k.Wave*k.ScratchBytes)})
	}
	return g
}

// run takes each wave to its next barrier in turn, until all have ended.
func (g *workgroup) run(ctx context.Context, id [3]int) error {
	fill(g.lds.data, poison)
	for i, w := range g.waves {
		w.start(id, i)
	}
	for waiting := true; waiting; {
		waiting = false
		g.lds.passBarrier()
		for i, w := range g.waves {
			if w.state == ended {
				continue
			}
			if err := w.resume(ctx); err != nil {
				return err
			}
			if w.fault != nil {
				return fmt.Errorf("simulated fault in workgroup %v, wave %d: %s: %w", id, i, g.describe(w.pc), w.fault)
			}
			g.lds.switchWave()
			waiting = waiting || w.state == atBarrier
		}
	}
	return nil
}

// start sets a wave up as the hardware would for the kernel's descriptor. Everything else is poison.
func (w *wave) start(group [3]int, index int) {
	w.state, w.next, w.waits = atBarrier, 0, waits{}
	fill(w.scratch, poison)
	fill(w.s[:], ^uint32(0))
	fill(w.v[0][:], ^uint32(0))
	fill(w.v[:max(w.vectorsUsed[0], 3)], w.v[0])
	fill(w.v[firstAGPR:][:w.vectorsUsed[1]], w.v[0])
	w.setSCC(false)
	w.startScalars(group, index)

	first := index * w.Wave
	w.setPair(exec, ones(min(w.Wave, volume(w.block)-first)))
	for lane := range w.Wave {
		id := coordinates(first+lane, w.block)
		if w.chip.packedIDs {
			w.v[0][lane] = uint32(id[0] | id[1]<<10 | id[2]<<20)
			continue
		}
		for axis := range min(w.Descriptor.Rsrc2>>11&3, 2) + 1 {
			w.v[axis][lane] = uint32(id[axis])
		}
	}
}

func (w *wave) startScalars(group [3]int, index int) {
	user := w.s[:0]
	for bit, words := range [...][]uint32{
		{0, 0, ^uint32(0), perLaneBuffer}, // the private segment's buffer
		{packetAddress, 0},
		{0, 0}, // queue
		{kernargAddress, 0},
		{0, 0}, // dispatch id
		{0, 0}, // flat scratch
		{uint32(w.ScratchBytes)},
	} {
		if w.Descriptor.Properties>>bit&1 != 0 {
			user = append(user, words...)
		}
	}
	if w.chip.generation >= 12 {
		w.s[ttmp+7], w.s[ttmp+8], w.s[ttmp+9] = uint32(group[1]|group[2]<<16), uint32(index<<25), uint32(group[0])
		return
	}
	system := w.s[:w.Descriptor.Rsrc2>>1&31]
	for axis, id := range group {
		if w.Descriptor.Rsrc2>>(7+axis)&1 != 0 {
			system = append(system, uint32(id))
		}
	}
	if w.Descriptor.Rsrc2&1 != 0 {
		w.s[len(system)] = 0 // the wave's offset in the private segment
	}
}
