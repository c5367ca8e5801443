package asm

import (
	"encoding/hex"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// literal is a number's text, kept until its type is known.
type literal struct {
	token
	negative bool
}

func (r *reader) literal() literal {
	negative := r.accept("-")
	t := r.next()
	if word := r.slice(t.span); t.kind != tokenInt && t.kind != tokenFloat && (negative || word != "true" && word != "false") {
		r.failExpected(t.start, "a number")
	}
	return literal{t, negative}
}

func (r *reader) numberAttr(t ir.Type) ir.ScalarAttr {
	l := r.literal()
	switch {
	case r.accept(":"):
		t = r.typ()
	case t == nil && l.kind == tokenFloat:
		t = ir.F64
	case t == nil:
		t = ir.I64
	}
	return ir.ScalarAttr{Type: t, Value: r.scalar(l, t)}
}

func (r *reader) scalar(l literal, t ir.Type) ir.Scalar {
	text := r.slice(l.span)
	switch float, isFloat := t.(ir.FloatType); {
	case ir.Bits(t) == 0:
		r.failf(l.start, "a number cannot have type %v", t)
	case l.kind == tokenIdent && ir.Bits(t) == 1:
		return ir.Fit(t, ir.Bool(text == "true").Value)
	case l.kind == tokenIdent, l.kind == tokenFloat && !isFloat:
		r.failf(l.start, "%s is not a value of type %v", text, t)
	case isFloat:
		return ir.FloatScalar(r.float(l, float))
	}
	magnitude, err := parseMagnitude(text)
	integer, isInt := t.(ir.IntType)
	most := uint64(math.MaxUint64) >> (64 - ir.Bits(t))
	switch {
	case l.negative && integer.Sign == ir.Unsigned:
		most = 0
	case l.negative:
		most = most/2 + 1
	case integer.Sign == ir.Signed || !isInt:
		most /= 2
	}
	if err != nil || magnitude > most {
		r.failf(l.start, "integer constant out of range for type %v", t)
	}
	if l.negative {
		magnitude = -magnitude
	}
	return ir.Decode(t, magnitude)
}

func (r *reader) float(l literal, t ir.FloatType) float64 {
	text := r.slice(l.span)
	if l.kind == tokenFloat {
		x, _ := strconv.ParseFloat(text, 64) // too large a number is infinity, as in MLIR
		if l.negative {
			x = -x
		}
		return t.Round(x)
	}
	pattern, err := parseMagnitude(text)
	switch {
	case !strings.HasPrefix(text, "0x"):
		r.failf(l.start, "a value of type %v needs a decimal point: write %s.0", t, text)
	case l.negative:
		r.failf(l.start, "a hexadecimal float is a bit pattern, and takes no minus sign")
	case err != nil || bits.Len64(pattern) > ir.Bits(t):
		r.failf(l.start, "hexadecimal float constant out of range for type %v", t)
	}
	return t.Decode(pattern)
}

func (r *reader) denseArray() ir.DenseArrayAttr {
	at, elem := r.pos, r.typ()
	if ir.Bits(elem) == 0 {
		r.failf(at, "an array holds integers or floats, not %v", elem)
	}
	var values []ir.Scalar
	for more := r.accept(":"); more; more = r.accept(",") {
		r.p.count(r.pos, 1)
		values = append(values, r.scalar(r.literal(), elem))
	}
	return ir.DenseArray(elem, values...)
}

// dense reads the inside of dense<...>, which starts at the given offset.
func (r *reader) dense(at int, t ir.Type) ir.DenseAttr {
	shaped, ok := t.(ir.Shaped)
	if !ok || ir.Bits(shaped.Elem()) == 0 || slices.Contains(shaped.Shape(), ir.Dynamic) {
		r.failf(at, "dense elements need a static shape of integers or floats, not %v", t)
	}
	var values []ir.Scalar
	switch count := affine.Product(shaped.Shape()); {
	case r.atEnd() && count == 0:
	case r.at(0) == '"':
		values = r.hexElements(shaped.Elem(), count)
	case r.at(0) == '[':
		r.checkLiteral(at, count)
		values = r.nestedElements(nil, shaped, shaped.Shape())
	default:
		values = []ir.Scalar{r.scalar(r.literal(), shaped.Elem())}[:min(count, 1)]
	}
	return ir.Dense(shaped, values...)
}

// nestedElements appends the numbers of a bracketed list that must have the given shape.
func (r *reader) nestedElements(values []ir.Scalar, t ir.Shaped, shape []int) []ir.Scalar {
	if nested := r.skipSpace() == '['; nested != (len(shape) > 0) {
		r.failf(r.pos, "the brackets here do not follow the shape of %v", t)
	}
	if len(shape) == 0 {
		return append(values, r.scalar(r.literal(), t.Elem()))
	}
	at, count := r.pos, 0
	r.expect("[")
	r.list("]", func() {
		if count++; count > shape[0] {
			r.failf(at, "this list has more than the %d elements that %v needs", shape[0], t)
		}
		values = r.nestedElements(values, t, shape[1:])
	})
	if count < shape[0] {
		r.failf(at, "this list has %d elements, but %v needs %d", count, t, shape[0])
	}
	return values
}

// hexElements reads "0x..." as little-endian elements: all of them, or one to repeat.
func (r *reader) hexElements(elem ir.Type, count int) []ir.Scalar {
	t := r.next()
	digits, prefixed := strings.CutPrefix(r.slice(t.inside()), "0x")
	data, err := hex.DecodeString(digits)
	if !prefixed || err != nil {
		r.failf(t.start, `expected pairs of hexadecimal digits after "0x`)
	}
	size := ir.Bytes(elem)
	if len(data) != size {
		r.checkLiteral(t.start, count)
	}
	switch {
	case ir.Bits(elem) == 1 && len(data) == affine.CeilDiv(count, 8):
		values := make([]ir.Scalar, count) // packed eight to a byte
		for i := range values {
			values[i] = ir.Decode(elem, uint64(data[i/8]>>(i%8)))
		}
		return values
	case len(data) == size:
		count = min(count, 1)
	case len(data) != count*size:
		r.failf(t.start, "%d elements of type %v take %d bytes, but there are %d", count, elem, count*size, len(data))
	}
	values := make([]ir.Scalar, count)
	for i := range values {
		values[i] = ir.Fit(elem, ir.Load(elem, data, i))
	}
	return values
}
