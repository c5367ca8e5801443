package rocm

// cRand is the generator behind glibc's rand: each number is the sum of those 31 and 3 places back.
// With it a seed gives the very inputs that rocMLIR's tests have, and so their expected results.
type cRand struct {
	ring [31]uint32
	at   int // where the number 31 places back lies
}

const cRandMax = 1<<31 - 1

// newCRand is srand.
func newCRand(seed uint32) *cRand {
	const multiplier, warmUp = 16807, 310
	r := &cRand{at: 3}
	word := int64(int32(max(seed, 1)))
	for i := range r.ring {
		r.ring[i] = uint32(word)
		word = (word*multiplier%cRandMax + cRandMax) % cRandMax
	}
	for range warmUp {
		r.next()
	}
	return r
}

// next returns a number from 0 to cRandMax.
func (r *cRand) next() int {
	n := len(r.ring)
	sum := r.ring[r.at] + r.ring[(r.at+n-3)%n]
	r.ring[r.at], r.at = sum, (r.at+1)%n
	return int(sum >> 1)
}
