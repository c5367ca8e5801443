package array

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

const npyMagic = "\x93NUMPY"

var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([^'"]*)['"]`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,]*)\)`)
)

// dtypes are NumPy's codes for the types that it shares with us.
var dtypes = map[string]ir.Type{
	"f2": ir.F16, "f4": ir.F32, "f8": ir.F64, "b1": ir.I1,
	"i1": ir.I8, "i2": ir.I16, "i4": ir.I32, "i8": ir.I64,
	"u1": unsigned(8), "u2": unsigned(16), "u4": unsigned(32), "u8": unsigned(64),
}

func unsigned(bits int) ir.Type { return ir.IntType{Bits: bits, Sign: ir.Unsigned} }

// IsNPY reports whether a file begins as a .npy file does.
func IsNPY(file []byte) bool { return bytes.HasPrefix(file, []byte(npyMagic)) }

// ReadNPY converts the contents of a .npy file, which must have t's logical shape, to an array of t.
// Either order and either endianness will do, and any number type whose values t can hold.
func ReadNPY(file []byte, t runtime.Tensor) (Array, error) {
	header, data, err := splitNPY(file)
	if err != nil {
		return Array{}, err
	}
	descr, order, shape := descrField.FindSubmatch(header), orderField.FindSubmatch(header), shapeField.FindSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return Array{}, errors.New("the .npy header does not describe a plain array of numbers")
	}
	elem, ok := dtypes[string(descr[2])]
	if !ok {
		return Array{}, fmt.Errorf("dtype %q is not a float, an integer or a bool; save bf16 and fp8 as float32", descr[2])
	}
	if got, want := "("+strings.Join(strings.Fields(strings.ReplaceAll(string(shape[1]), ",", " ")), ", ")+")", tuple(t.Shape, ""); got != want {
		return Array{}, fmt.Errorf("the array has shape %s, but %s is needed", got, want)
	}
	size, count := ir.Bytes(elem), affine.Product(t.Shape)
	if len(data)%size != 0 || len(data)/size != count {
		return Array{}, fmt.Errorf("the file holds %d bytes of data, but its shape needs %d elements of %d bytes", len(data), count, size)
	}
	if string(descr[1]) == ">" {
		data = slices.Clone(data)
		for element := range slices.Chunk(data, size) {
			slices.Reverse(element)
		}
	}
	stored := Array{runtime.Tensor{Elem: elem, Shape: t.Shape, Strides: eval.RowMajor(t.Shape), Len: count}, data}
	if string(order[1]) == "True" {
		for d := range stored.Strides {
			stored.Strides[d] = affine.Product(t.Shape[:d])
		}
	}
	return build(t, elem, stored.At)
}

func splitNPY(file []byte) (header, data []byte, err error) {
	if bytes.HasPrefix(file, []byte("PK")) {
		return nil, nil, errors.New("this is a .npz or other zip archive; save each array with numpy.save")
	}
	rest, ok := bytes.CutPrefix(file, []byte(npyMagic))
	if !ok || len(rest) < 6 {
		return nil, nil, errors.New("not a .npy file: it does not begin with NumPy's signature")
	}
	start, length := 6, int(binary.LittleEndian.Uint32(rest[2:]))
	switch version := rest[0]; {
	case version == 1:
		start, length = 4, length&0xffff
	case version > 3:
		return nil, nil, fmt.Errorf(".npy version %d is not known; versions 1 to 3 are", version)
	}
	if length > len(rest)-start {
		return nil, nil, errors.New("the .npy file ends inside its header")
	}
	return rest[start:][:length], rest[start+length:], nil
}

// tuple spells a shape as Python does, given the comma that ends a tuple of one.
func tuple(shape []int, comma string) string {
	sizes := make([]string, len(shape))
	for i, size := range shape {
		sizes[i] = strconv.Itoa(size)
	}
	if len(shape) != 1 {
		comma = ""
	}
	return "(" + strings.Join(sizes, ", ") + comma + ")"
}

// WriteNPY writes a in its logical shape and C order. Floats that NumPy lacks are written as float32.
func (a Array) WriteNPY(w io.Writer) error {
	code := dtypeOf(a.Elem)
	elem, order := dtypes[code], "<"
	if ir.Bytes(elem) == 1 {
		order = "|"
	}
	const alignment, preamble = 64, len(npyMagic) + 4
	header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': %s, }", order, code, tuple(a.Shape, ","))
	header += strings.Repeat(" ", alignment-1-(preamble+len(header))%alignment) + "\n"
	out := bufio.NewWriter(w)
	_, _ = out.Write(append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)) // Flush reports it
	element := make([]byte, ir.Bytes(elem))
	for i := range a.Count() {
		ir.Store(elem, element, 0, a.At(i))
		if _, err := out.Write(element); err != nil {
			return err
		}
	}
	return out.Flush()
}

func dtypeOf(t ir.Type) string {
	kind := "i"
	switch integer, _ := t.(ir.IntType); {
	case t == ir.I1:
		kind = "b"
	case integer.Sign == ir.Unsigned:
		kind = "u"
	case t == ir.F16, t == ir.F64:
		kind = "f"
	case ir.IsFloat(t):
		return "f4"
	}
	return kind + strconv.Itoa(ir.Bytes(t))
}
