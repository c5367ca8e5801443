package amdsim

import (
	"bytes"

	"github.com/convir/convir/codegen/internal/amdobj"
)

// lds is a workgroup's local memory, with a record of who touched it since the last barrier.
type lds struct {
	data []byte
	// uses has an entry for every 64 bytes.
	uses []ldsUse
}

// ldsUse has a bit for each byte. Waves run in turn, so it need only tell the running wave from those before it.
type ldsUse struct {
	read, written                 uint64
	readByOthers, writtenByOthers uint64
}

func newLDS(size int) lds { return lds{make([]byte, size), make([]ldsUse, size/64+1)} }

func (m *lds) passBarrier() { clear(m.uses) }

func (m *lds) switchWave() {
	for i := range m.uses {
		u := &m.uses[i]
		*u = ldsUse{readByOthers: u.readByOthers | u.read, writtenByOthers: u.writtenByOthers | u.written}
	}
}

// touch records an access, and reports whether its outcome depends on the order of the waves.
func (m *lds) touch(address, size int, store bool) (races bool) {
	for size > 0 {
		n := min(size, 64-address&63)
		u, mask := &m.uses[address>>6], ones(n)<<(address&63)
		if store {
			u.written |= mask
			races = races || mask&(u.readByOthers|u.writtenByOthers) != 0
		} else {
			u.read |= mask
			races = races || mask&u.writtenByOthers&^u.written != 0
		}
		address, size = address+n, size-n
	}
	return races
}

func (d *decoder) ldsTransfer(t amdobj.Transfer) {
	var (
		address operand
		parts   []payload
		offsets []int
	)
	if t.PairStride == 0 {
		var p payload
		p, address = d.payloadAndAddress(t)
		parts, offsets = []payload{p}, []int{d.number("offset", 0)}
	} else {
		parts, address = d.payloadPair(t)
		offsets = []int{d.number("offset0", 0) * t.PairStride, d.number("offset1", 0) * t.PairStride}
	}
	var fills []slot
	for _, p := range parts {
		fills = append(fills, p.fills...)
	}
	from, phases := d.source(address, u32, wholeWord).lo, d.chip.banks.phases(t.Bytes, t.Store)
	d.emit(func(w *wave) {
		addresses := w.v[from] // a copy, since a load may overwrite them
		for i := range parts {
			w.accessLDS(&parts[i], &addresses, uint32(offsets[i]))
			w.countBanks(phases, &addresses, uint32(offsets[i]), t.Bytes, t.Store)
		}
		w.waits.ldsAccess = w.issue(ldsQueue, fills)
	})
}

// payloadPair takes the operands of an access at two addresses.
func (d *decoder) payloadPair(t amdobj.Transfer) ([]payload, operand) {
	if t.Store {
		address := d.take()
		return []payload{d.payload(t, d.take()), d.payload(t, d.take())}, address
	}
	n := words(t.Bytes)
	first := d.registers(vectorRegister, 2*n).index
	return []payload{d.payload(t, vectors(first, n)), d.payload(t, vectors(first+n, n))}, d.take()
}

func (w *wave) accessLDS(p *payload, addresses *row, offset uint32) {
	for l := range w.active() {
		address := int(addresses[l] + offset)
		if address+p.Bytes > len(w.lds.data) {
			w.fail("lane %d: %d bytes at %d are outside the %d bytes of LDS", l, p.Bytes, int32(address), len(w.lds.data))
			return
		}
		memory := w.lds.data[address:][:p.Bytes]
		if w.lds.touch(address, p.Bytes, p.Store) {
			w.raceLDS(p, l, address)
		}
		p.move(w, l, memory)
	}
}

// raceLDS faults on a race, unless it is a store that changes nothing, as when several waves write the same value.
func (w *wave) raceLDS(p *payload, lane, address int) {
	if p.Store {
		var stored [16]byte
		if p.move(w, lane, stored[:p.Bytes]); bytes.HasPrefix(w.lds.data[address:], stored[:p.Bytes]) {
			return
		}
	}
	w.fail("lane %d: LDS race at %d: another wave uses these bytes, one of the two writes, and no barrier lies between", lane, address)
}
