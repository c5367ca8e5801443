package ir

import (
	"encoding/binary"
	"math"
)

// Scalar is one number, whose type is known from elsewhere. A float of any
// format is held as a float64. An integer is held as an int64: zero-extended
// if its type is unsigned or i1, sign-extended otherwise.
type Scalar uint64

// FloatScalar holds x.
func FloatScalar(x float64) Scalar { return Scalar(math.Float64bits(x)) }

// IntScalar holds n.
func IntScalar(n int64) Scalar { return Scalar(n) }

// Float reads a scalar of a float type.
func (s Scalar) Float() float64 { return math.Float64frombits(uint64(s)) }

// Int reads a scalar of an integer type.
func (s Scalar) Int() int64 { return int64(s) }

// Number reads a scalar of any type t as a float64.
func (s Scalar) Number(t Type) float64 {
	if IsFloat(t) {
		return s.Float()
	}
	if it, ok := t.(IntType); ok && it.Sign == Unsigned {
		return float64(uint64(s))
	}
	return float64(s.Int())
}

// Encode returns the bit pattern of s in the scalar type t, rounding or wrapping to fit.
func Encode(t Type, s Scalar) uint64 {
	if f, ok := t.(FloatType); ok {
		return f.Encode(s.Float())
	}
	unused := 64 - Bits(t)
	return uint64(s) << unused >> unused
}

// Decode returns the value of a bit pattern of the scalar type t.
func Decode(t Type, bits uint64) Scalar {
	unused := 64 - Bits(t)
	switch t := t.(type) {
	case FloatType:
		return FloatScalar(t.Decode(bits))
	case IntType:
		if t.Sign == Unsigned || t == I1 {
			return Scalar(bits << unused >> unused)
		}
	}
	return Scalar(int64(bits) << unused >> unused)
}

// Fit rounds or wraps s to a value that the scalar type t can hold.
func Fit(t Type, s Scalar) Scalar { return Decode(t, Encode(t, s)) }

// Load returns element i of a little-endian array of the scalar type t.
func Load(t Type, array []byte, i int) Scalar {
	var word [8]byte
	size := Bytes(t)
	copy(word[:], array[i*size:][:size])
	return Decode(t, binary.LittleEndian.Uint64(word[:]))
}

// Store sets element i of a little-endian array of the scalar type t.
func Store(t Type, array []byte, i int, s Scalar) {
	var word [8]byte
	size := Bytes(t)
	binary.LittleEndian.PutUint64(word[:], Encode(t, s))
	copy(array[i*size:][:size], word[:])
}
