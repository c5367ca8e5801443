package amdsim

import "github.com/convir/convir/codegen/internal/amdobj"

// Bits of a buffer descriptor's last word.
const (
	// perLaneBuffer adds the lane's number to each address. It marks the private segment.
	perLaneBuffer = 1 << 23
	// Without a data format, gfx9 treats a buffer as unbound; so do later chips, with the format's wider field.
	gfx9Format, gfx10Format = 0xf << 15, 0x7f << 12
	// rawRangeCheck is the setting, from gfx10 on, that compares a byte offset with the buffer's size.
	rawRangeCheck = 3 << 28
)

// bufferTransfer decodes an access through a descriptor. Out of its range, a load gives zero and a store is dropped.
func (d *decoder) bufferTransfer(t amdobj.Transfer) {
	p, vector := d.payload(t, d.take()), d.take()
	if d.flag("offen") == (vector.form == absent) {
		d.refuse("only buffers addressed by a byte offset are modelled")
	}
	offsets, descriptor := d.source(vector, u32, wholeWord).lo, d.use(d.registers(scalarRegister, 4))
	unchecked, constant := d.scalarSource(d.take(), u32), uint64(d.number("offset", 0))
	d.emit(func(w *wave) {
		if w.s[descriptor+3]&perLaneBuffer != 0 && w.ScratchBytes > 0 {
			start := uint32(unchecked(w)/uint64(w.Wave) + constant)
			for l := range w.active() {
				p.move(w, l, w.private(l, start+w.v[offsets][l], p.Bytes))
			}
			return
		}
		w.checkRawBuffer(w.s[descriptor : descriptor+4])
		base, size := w.pair(descriptor)&ones(48)+unchecked(w), uint64(w.s[descriptor+2])
		for l := range w.active() {
			p.moveChecked(w, l, base, uint64(w.v[offsets][l])+constant, size)
		}
	})
	d.queueVector(p)
}

func (w *wave) checkRawBuffer(descriptor []uint32) {
	flags := descriptor[3]
	raw := flags&gfx9Format != 0
	if w.chip.generation > 9 {
		raw = flags&gfx10Format != 0 && flags&rawRangeCheck == rawRangeCheck
	}
	if w.mask(exec) != 0 && (!raw || flags&perLaneBuffer != 0 || descriptor[1]>>16 != 0) {
		w.fail("descriptor %08x is not a raw buffer with a format, no stride and range checks by offset", descriptor)
	}
}

// moveChecked moves the words of a lane's data that lie within a buffer's size.
func (p *payload) moveChecked(w *wave, lane int, base, offset, size uint64) {
	inside := p.Bytes
	if offset+uint64(inside) > size {
		if offset>>32 != 0 && offset&ones(32) < size {
			w.fail("lane %d: offset %#x wraps around into the buffer, which not every chip treats alike", lane, offset)
		}
		if inside = int(size-min(offset, size)) &^ 3; !p.Store {
			var nothing [16]byte
			p.move(w, lane, nothing[:p.Bytes])
		}
	}
	if inside > 0 {
		p.move(w, lane, w.global(lane, base+offset, inside, p.Store))
	}
}
