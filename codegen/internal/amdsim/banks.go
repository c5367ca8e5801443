package amdsim

import (
	"math/bits"
	"slices"
)

// bankModel says how LDS serves a wave. Each bank gives one word a cycle, and the
// lanes are served in phases of as many as could use every bank once. Lanes of
// one phase conflict when they want different words of the same bank.
type bankModel struct {
	banks int
	// wideReads are the phases of 16-byte reads in the first 32 lanes, where they are not consecutive lanes.
	wideReads []uint32
}

var (
	plainBanks   = bankModel{banks: 32}
	crossedBanks = bankModel{32, []uint32{0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000}}
	wideBanks    = bankModel{64, []uint32{0x0ff0f00f, 0xf00f0ff0}}
)

// phases returns the lanes that are served together when each moves that many bytes.
func (m bankModel) phases(bytes int, store bool) []uint64 {
	var phases []uint64
	if bytes > 8 && !store && m.wideReads != nil {
		for _, lanes := range m.wideReads {
			phases = append(phases, uint64(lanes), uint64(lanes)<<32)
		}
		return phases
	}
	together := m.banks >> bits.Len(uint(words(bytes)-1))
	for first := 0; first < maxLanes; first += together {
		phases = append(phases, ones(together)<<first)
	}
	return phases
}

func (w *wave) countBanks(phases []uint64, addresses *row, offset uint32, bytes int, store bool) {
	cycles, conflicts := &w.counts.LDSReads, &w.counts.LDSReadConflicts
	if store {
		cycles, conflicts = &w.counts.LDSWrites, &w.counts.LDSWriteConflicts
	}
	for _, phase := range phases {
		if phase &= w.mask(exec); phase != 0 {
			*cycles++
			*conflicts += w.chip.banks.depth(phase, addresses, offset, words(bytes)) - 1
		}
	}
}

// depth returns the most words that the lanes of a phase want from one bank.
func (m bankModel) depth(phase uint64, addresses *row, offset uint32, words int) int {
	var (
		starts  [maxLanes]uint32
		wanted  [maxLanes]uint8
		n       int
		deepest uint8
	)
	last := uint32(m.banks - 1)
	for l := range lanes(phase) {
		start := (addresses[l] + offset) / 4
		if wanted[start&last&63] != 0 && slices.Contains(starts[:n], start) {
			continue // a broadcast
		}
		starts[n] = start
		n++
		for i := range uint32(words) {
			bank := &wanted[(start+i)&last&63]
			*bank++
			deepest = max(deepest, *bank)
		}
	}
	return int(deepest)
}
