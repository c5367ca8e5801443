package amdsim

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/convir/convir/codegen/runtime"
)

// Capacity is the most bytes that a Memory hands out at one time.
const Capacity = 8 << 30

const (
	// poison fills whatever has not been written. Repeated, it is a NaN in f16, bf16, f32 and f64.
	poison = 0xff
	// poisonedBytes is how much of an allocation starts as poison. The rest is zero, and takes no memory until it is used.
	poisonedBytes = 64 << 20

	// What a launch maps for itself lies below every allocation.
	packetAddress  = 1 << 20
	kernargAddress = 2 << 20
	imageAddress   = 1 << 30

	// Allocations lie at least this far apart, so that a wrong 32-bit offset reaches no other.
	// Each starts just below a multiple of it, so that a lost carry faults too.
	spacing      = 1 << 32
	alignment    = 256
	addressLimit = 1 << 47
)

// Memory is a device's global memory. The zero Memory is empty; its methods are safe for concurrent use.
type Memory struct {
	mu      sync.Mutex
	regions regions
	used    int
}

type region struct {
	base     uint64
	data     []byte
	writable bool
}

// regions are in order of address.
type regions []region

// Alloc returns the address of fresh memory, which starts with NaN bytes.
func (m *Memory) Alloc(size int) (uint64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if size < 0 {
		return 0, fmt.Errorf("cannot allocate %d bytes", size)
	}
	if size > Capacity-m.used {
		return 0, fmt.Errorf("%w: %d bytes are wanted, and the simulator has %d of %d left", runtime.ErrOutOfMemory, size, Capacity-m.used, Capacity)
	}
	after := func(base uint64, size int) uint64 { return base + (uint64(size)/spacing+2)*spacing }
	at, base := 0, uint64(4*spacing-alignment)
	for ; at < len(m.regions) && after(base, size) > m.regions[at].base; at++ {
		base = after(m.regions[at].base, len(m.regions[at].data))
	}
	if after(base, size) > addressLimit {
		return 0, fmt.Errorf("%w: the simulator's addresses are used up by %d allocations", runtime.ErrOutOfMemory, len(m.regions))
	}
	data := make([]byte, size)
	fill(data[:min(size, poisonedBytes)], poison)
	m.regions = slices.Insert(m.regions, at, region{base, data, true})
	m.used += size
	return base, nil
}

// Free releases an allocation.
func (m *Memory) Free(address uint64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.regions, func(r region) bool { return r.base == address })
	if i < 0 {
		return fmt.Errorf("cannot free %#x: no allocation starts there", address)
	}
	m.used -= len(m.regions[i].data)
	m.regions = slices.Delete(m.regions, i, i+1)
	return nil
}

// Reset releases every allocation.
func (m *Memory) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.regions, m.used = nil, 0
}

// Bytes returns a range of one allocation, to read or write in place.
func (m *Memory) Bytes(address uint64, size int) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.regions.near(address)
	if !r.holds(address, size) {
		return nil, r.stray(address, size)
	}
	return r.data[address-r.base:][:size:size], nil
}

// with returns the allocations after the given lower regions.
func (m *Memory) with(lower ...region) regions {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Concat(lower, m.regions)
}

// near returns the region that holds an address, or else the closest one.
func (rs regions) near(address uint64) region {
	i := sort.Search(len(rs), func(i int) bool { return rs[i].base > address })
	switch {
	case len(rs) == 0:
		return region{}
	case i == 0, i < len(rs) && address > rs[i-1].end() && rs[i].base-address < address-rs[i-1].end():
		return rs[i]
	}
	return rs[i-1]
}

func (r *region) end() uint64 { return r.base + uint64(len(r.data)) }

func (r *region) holds(address uint64, size int) bool {
	return uint(size) <= uint(len(r.data)) && address-r.base <= uint64(len(r.data)-size)
}

func (r *region) stray(address uint64, size int) error {
	return fmt.Errorf("%d bytes at %#x are outside every allocation (at offset %d of the nearest, which has %d bytes)",
		size, address, int64(address-r.base), len(r.data))
}

func fill[T any](s []T, value T) {
	if len(s) == 0 {
		return
	}
	s[0] = value
	for n := 1; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}
