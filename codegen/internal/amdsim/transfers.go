package amdsim

import (
	"encoding/binary"

	"github.com/convir/convir/codegen/internal/amdobj"
)

// cachePolicies are the modifiers of loads and stores that change no value.
var cachePolicies = []string{"glc", "slc", "dlc", "sc0", "sc1", "nt", "th", "scope"}

// transfer decodes loads and stores.
func (d *decoder) transfer(t amdobj.Transfer) bool {
	for _, name := range cachePolicies {
		d.modifier(name)
	}
	if t.Space == amdobj.Scalar && !t.Store {
		d.scalarLoad(t)
		return true
	}
	if t.Bytes > 16 {
		return false
	}
	switch t.Space {
	case amdobj.Global:
		d.globalTransfer(t)
	case amdobj.Buffer:
		d.bufferTransfer(t)
	case amdobj.Scratch:
		d.scratchTransfer(t)
	case amdobj.LDS:
		d.ldsTransfer(t)
	default:
		return false
	}
	return true
}

// payload is the register side of a vector load or store.
type payload struct {
	amdobj.Transfer
	register int
	fills    []slot
}

func words(bytes int) int { return (bytes + 3) / 4 }

func (d *decoder) payload(t amdobj.Transfer, o operand) payload {
	if d.sized(o, words(t.Bytes)).form != vectorRegister {
		d.refuse("its data is not in vector registers")
	}
	t.High = t.High || o.half == high
	if t.Half = t.Half || o.half != whole; t.Half || t.Store && t.Bytes < 4 {
		o.half = low + half(bit(t.High))
	}
	if t.Store {
		return payload{t, d.use(o), nil}
	}
	return payload{t, o.index, o.slots()}
}

// payloadAndAddress takes the first two operands, which a store has in the other order.
func (d *decoder) payloadAndAddress(t amdobj.Transfer) (payload, operand) {
	data, address := d.take(), d.take()
	if t.Store {
		data, address = address, data
	}
	return d.payload(t, data), address
}

// move loads or stores one lane's data, which lies in memory. Nothing moves if memory is nil.
func (p *payload) move(w *wave, lane int, memory []byte) {
	registers := w.v[p.register:]
	switch {
	case len(memory) >= 4 && p.Store:
		for i := range len(memory) / 4 {
			binary.LittleEndian.PutUint32(memory[4*i:], registers[i][lane])
		}
	case len(memory) >= 4:
		for i := range len(memory) / 4 {
			registers[i][lane] = binary.LittleEndian.Uint32(memory[4*i:])
		}
	case memory != nil:
		p.moveNarrow(&registers[0][lane], memory)
	}
}

func (p *payload) moveNarrow(register *uint32, memory []byte) {
	shift := 16 * bit(p.High)
	if p.Store {
		for i := range memory {
			memory[i] = byte(*register >> shift >> (8 * i))
		}
		return
	}
	x := narrowValue(memory, p.Signed)
	if p.Half {
		x = *register&^(0xffff<<shift) | x&0xffff<<shift
	}
	*register = x
}

// narrowValue extends one or two bytes to a word.
func narrowValue(memory []byte, signed bool) uint32 {
	x := uint32(memory[0])
	if len(memory) == 2 {
		x |= uint32(memory[1]) << 8
	}
	if signed {
		return uint32(signExtend(uint64(x), 8*len(memory)))
	}
	return x
}

// queueVector emits the step that puts a vector memory instruction in its queue. Only gfx9 queues stores with loads.
func (d *decoder) queueVector(p payload) {
	if !p.Store || d.chip.generation == 9 {
		d.emit(func(w *wave) { w.issue(vectorQueue, p.fills) })
	}
}

// global returns the global memory that a lane accesses, or faults and returns nil.
func (w *wave) global(lane int, address uint64, size int, store bool) []byte {
	r := &w.recent
	if !r.holds(address, size) {
		if *r = w.memory.near(address); !r.holds(address, size) {
			w.fail("lane %d: %w", lane, r.stray(address, size))
			return nil
		}
	}
	switch {
	case !store:
		w.counts.GlobalRead += size
	case r.writable:
		w.counts.GlobalWritten += size
	default:
		w.fail("lane %d: %#x is read-only", lane, address)
		return nil
	}
	return r.data[address-r.base:][:size]
}

// private returns the scratch memory that a lane accesses, or faults and returns nil.
func (w *wave) private(lane int, offset uint32, size int) []byte {
	if int(offset)+size > w.ScratchBytes {
		w.fail("lane %d: %d bytes at %d are outside its %d bytes of scratch", lane, size, int32(offset), w.ScratchBytes)
		return nil
	}
	return w.scratch[lane*w.ScratchBytes+int(offset):][:size]
}

// globalTransfer decodes an access at a 64-bit vector address, or at a scalar base and a 32-bit vector offset.
func (d *decoder) globalTransfer(t amdobj.Transfer) {
	p, vector := d.payloadAndAddress(t)
	scalar, k := d.take(), u32
	if scalar.form == absent {
		k = u64
	}
	address, base, offset := d.source(vector, k, wholeWord), d.scalarSource(scalar, u64), uint64(d.number("offset", 0))
	d.emit(func(w *wave) {
		start := base(w) + offset
		for l := range w.active() {
			p.move(w, l, w.global(l, start+w.lane(address, l), p.Bytes, p.Store))
		}
	})
	d.queueVector(p)
}

func (d *decoder) scratchTransfer(t amdobj.Transfer) {
	p, vector := d.payloadAndAddress(t)
	address, base, offset := d.source(vector, u32, wholeWord).lo, d.scalarSource(d.take(), u32), uint32(d.number("offset", 0))
	d.emit(func(w *wave) {
		start := uint32(base(w)) + offset
		for l := range w.active() {
			p.move(w, l, w.private(l, start+w.v[address][l], p.Bytes))
		}
	})
	d.queueVector(p)
}

// scalarLoad decodes a load that all lanes share. LLVM widens these past the
// end of an object, so only the first byte must lie in one; the rest reads as poison.
func (d *decoder) scalarLoad(t amdobj.Transfer) {
	destination, base := d.registers(scalarRegister, words(t.Bytes)), d.scalarSource(d.take(), u64)
	second, offset := d.take(), uint64(d.number("offset", 0))
	if !second.isRegister() {
		second, offset = operand{}, offset+uint64(second.integer)
	}
	index, fills := d.scalarSource(second, u32), destination.slots()
	d.emit(func(w *wave) {
		address := (base(w) + index(w) + offset) &^ uint64(min(t.Bytes, 4)-1)
		r := w.memory.near(address)
		if !r.holds(address, 1) {
			w.fail("%w", r.stray(address, t.Bytes))
			return
		}
		var buffer [64]byte
		data := buffer[:t.Bytes]
		fill(data[copy(data, r.data[address-r.base:]):], poison)
		for i := range t.Bytes / 4 {
			w.s[destination.index+i] = binary.LittleEndian.Uint32(data[4*i:])
		}
		if t.Bytes < 4 {
			w.s[destination.index] = narrowValue(data, t.Signed)
		}
		w.issue(scalarQueue, fills)
	})
}
