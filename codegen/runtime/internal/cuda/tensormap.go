package cuda

import (
	"math/bits"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
)

// encodedMap is CUtensorMap.
type encodedMap [16]uint64

const (
	mapAlignment   = 128 // 64 until CUDA 13
	interleaveNone = 0   // CU_TENSOR_MAP_INTERLEAVE_NONE
	promote128     = 2   // CU_TENSOR_MAP_L2_PROMOTION_L2_128B
	fillZero       = 0   // CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE
)

// Drivers up to CUDA 13.1 mark every tensor as large, after which the hardware
// may touch memory beyond a small one. NVIDIA's CUTLASS clears the mark, as encode does.
const (
	lastDriverMarkingAll = 13010
	largeTensorBytes     = 128 << 10
	largeTensorMark      = 1 << 21 // in the second word
)

func (g *gpu) encode(m *runtime.TensorMap, base runtime.Pointer) (*encodedMap, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	room := new([unsafe.Sizeof(encodedMap{}) + mapAlignment]byte)
	encoded := heapAligned(room[:])
	// A copy needs only the size of an element, so each is an unsigned integer: UINT8, UINT16, UINT32 or UINT64.
	elem := [...]uintptr{1: 0, 2: 1, 4: 2, 8: 4}[m.ElemBytes]
	swizzle := uintptr(bits.Len(uint(m.Swizzle / 32)))
	rank, dims, strides, steps := uintptr(len(m.Dims)), array[uint64](m.Dims), array[uint64](m.Strides), array[uint32](m.Steps)
	var err error
	if m.Im2col() {
		err = g.Call(g.encodeIm2col, uintptr(unsafe.Pointer(encoded)), elem, rank, uintptr(base), uintptr(dims), uintptr(strides),
			uintptr(array[int32](m.Lower)), uintptr(array[int32](m.Upper)), uintptr(m.Box[0]), uintptr(m.Box[1]),
			uintptr(steps), interleaveNone, swizzle, promote128, fillZero)
	} else {
		err = g.Call(g.encodeTiled, uintptr(unsafe.Pointer(encoded)), elem, rank, uintptr(base), uintptr(dims), uintptr(strides),
			uintptr(array[uint32](m.Box)), uintptr(steps), interleaveNone, swizzle, promote128, fillZero)
	}
	if g.version <= lastDriverMarkingAll && m.Span() < largeTensorBytes {
		encoded[1] &^= largeTensorMark
	}
	return encoded, err
}

// heapAligned returns the first aligned place in room, which is on the heap and so will not move.
func heapAligned(room []byte) *encodedMap {
	return (*encodedMap)(unsafe.Pointer(&room[-uintptr(unsafe.Pointer(&room[0]))%mapAlignment]))
}

// array returns the values as a C array of T. Even an empty list gives one.
func array[T int32 | uint32 | uint64](values []int) unsafe.Pointer {
	var converted [runtime.MaxMapRank]T
	for i, value := range values {
		converted[i] = T(value)
	}
	return unsafe.Pointer(&converted)
}
