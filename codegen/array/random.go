package array

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/convir/convir/codegen/internal/parallel"
	"github.com/convir/convir/ir"
)

// Randomize fills the whole buffer with values drawn evenly from low to high, both included.
// The same seed gives the same values on every machine.
func (a Array) Randomize(seed uint64, low, high float64) {
	// Each element is 16 random bits looked up in a table, so no rounding happens in the loop.
	const levels, chunk = 1 << 16, 1 << 18
	table := make([]uint64, levels)
	for i := range table {
		share := float64(i+1) / (levels + 1) // not a binary fraction, so f32 values use all their bits
		value := ir.FloatScalar(low + float64(share*(high-low)))
		if !ir.IsFloat(a.Elem) {
			value = ir.IntScalar(int64(low + math.Floor(share*(high-low+1))))
		}
		table[i] = ir.Encode(a.Elem, value)
	}
	size := ir.Bytes(a.Elem)
	parallel.Chunks(len(a.Data), chunk, func(from, to int) {
		source := rand.NewPCG(seed, uint64(from))
		data := a.Data[from:to]
		var bits uint64
		for i := 0; len(data) > 0; i, data, bits = i+1, data[size:], bits>>16 {
			if i%4 == 0 {
				bits = source.Uint64()
			}
			switch value := table[uint16(bits)]; size {
			case 1:
				data[0] = byte(value)
			case 2:
				binary.LittleEndian.PutUint16(data, uint16(value))
			case 4:
				binary.LittleEndian.PutUint32(data, uint32(value))
			default:
				binary.LittleEndian.PutUint64(data, value)
			}
		}
	})
}
