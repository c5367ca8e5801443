package ir

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/convir/convir/ir/affine"
)

func (a ScalarAttr) String() string {
	if a.Type == I1 {
		return FormatScalar(a.Type, a.Value)
	}
	return FormatScalar(a.Type, a.Value) + " : " + a.Type.String()
}

// FormatScalar spells a number of type t so that it reads back exactly.
func FormatScalar(t Type, s Scalar) string {
	switch t := t.(type) {
	case FloatType:
		return formatFloat(t, s.Float())
	case IntType:
		if t == I1 {
			return strconv.FormatBool(s != 0)
		}
		if t.Sign == Unsigned {
			return strconv.FormatUint(uint64(s), 10)
		}
	}
	return strconv.FormatInt(s.Int(), 10)
}

// Elided spells a without its type if that is the one a bare number gets anyway.
func (a ScalarAttr) Elided() string {
	text := FormatScalar(a.Type, a.Value)
	if a.Type == I64 || a.Type == F64 && !strings.HasPrefix(text, "0x") {
		return text
	}
	return a.String()
}

func elided(a Attr) string {
	if s, ok := a.(ScalarAttr); ok {
		return s.Elided()
	}
	return a.String()
}

func (a StringAttr) String() string {
	var s strings.Builder
	s.WriteByte('"')
	for _, c := range []byte(a) {
		switch {
		case c == '\\':
			s.WriteString(`\\`)
		case c == '"' || c < ' ' || c > '~':
			fmt.Fprintf(&s, `\%02X`, c)
		default:
			s.WriteByte(c)
		}
	}
	s.WriteByte('"')
	return s.String()
}

// FormatName spells an attribute's or symbol's name: bare if it can be, else quoted.
func FormatName(name string) string {
	for i, c := range []byte(name) {
		letter := c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || c != '.' && c != '$' && (c < '0' || c > '9')) {
			return StringAttr(name).String()
		}
	}
	if name == "" {
		return `""`
	}
	return name
}

func (UnitAttr) String() string     { return "unit" }
func (a OpaqueAttr) String() string { return string(a) }
func (a TypeAttr) String() string   { return a.Type.String() }
func (a MapAttr) String() string    { return "affine_map<" + a.Map.String() + ">" }
func (a SymbolAttr) String() string { return "@" + join(a.Path(), "::@", FormatName) }
func (a ArrayAttr) String() string  { return "[" + join(a.Items(), ", ", elided) + "]" }
func (d DictAttr) String() string   { return "{" + join(d.Entries(), ", ", NamedAttr.String) + "}" }

func (e NamedAttr) String() string {
	if e.Value == (UnitAttr{}) {
		return FormatName(e.Name)
	}
	return FormatName(e.Name) + " = " + e.Value.String()
}

func (a DenseArrayAttr) String() string {
	s := "array<" + a.Elem.String()
	if a.values.Len() > 0 {
		s += ": " + join(a.Values(), ", ", func(v Scalar) string { return FormatScalar(a.Elem, v) })
	}
	return s + ">"
}

func (a StridedAttr) String() string {
	s := "strided<[" + join(a.Strides(), ", ", formatSize) + "]"
	if a.Offset != 0 {
		s += ", offset: " + formatSize(a.Offset)
	}
	return s + ">"
}

func (a DenseAttr) String() string {
	const longestReadable = 100 // more elements than this print as hexadecimal bytes
	var s strings.Builder
	s.WriteString("dense<")
	switch {
	case a.IsSplat():
		a.writeNested(&s, nil, 0)
	case len(a.data) > longestReadable*Bytes(a.Type.Elem()) && Bits(a.Type.Elem()) > 1:
		s.WriteString(`"0x` + strings.ToUpper(hex.EncodeToString(a.Bytes())) + `"`)
	case a.data != "":
		a.writeNested(&s, a.Type.Shape(), 0)
	}
	return s.String() + "> : " + a.Type.String()
}

func (a DenseAttr) writeNested(s *strings.Builder, shape []int, start int) {
	if len(shape) == 0 {
		s.WriteString(FormatScalar(a.Type.Elem(), a.At(start)))
		return
	}
	s.WriteByte('[')
	for i := range shape[0] {
		if i > 0 {
			s.WriteString(", ")
		}
		a.writeNested(s, shape[1:], start+i*affine.Product(shape[1:]))
	}
	s.WriteByte(']')
}
