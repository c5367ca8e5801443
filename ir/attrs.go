package ir

import (
	"maps"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/intern"
)

// Attr is a compile-time constant. Implementations must be comparable; String gives MLIR's spelling.
type Attr interface {
	String() string
	IsAttr()
}

// ScalarAttr is an integer, a boolean or a float, with its type.
type ScalarAttr struct {
	Type  Type
	Value Scalar
}

// Int returns the attribute n : t.
func Int(t Type, n int) ScalarAttr { return ScalarAttr{t, Fit(t, IntScalar(int64(n)))} }

// Float returns the attribute x : t, rounded to t.
func Float(t FloatType, x float64) ScalarAttr { return ScalarAttr{t, FloatScalar(t.Round(x))} }

// Bool returns the attribute true or false.
func Bool(b bool) ScalarAttr {
	if b {
		return Int(I1, 1)
	}
	return Int(I1, 0)
}

// UnitAttr means something by being present.
type UnitAttr struct{}

// StringAttr is a string of bytes.
type StringAttr string

// OpaqueAttr is an attribute known by its spelling alone, such as "#gpu.address_space<workgroup>".
type OpaqueAttr string

// TypeAttr holds a type.
type TypeAttr struct{ Type Type }

// MapAttr holds an affine map.
type MapAttr struct{ Map affine.Map }

// SymbolAttr names a symbol, such as @f or @kernels::@f.
type SymbolAttr struct{ path intern.List[string] }

// Symbol returns the reference whose names are path, outermost first.
func Symbol(path ...string) SymbolAttr { return SymbolAttr{intern.Of(path...)} }

// Path returns the names, outermost first.
func (a SymbolAttr) Path() []string { return a.path.Slice() }

// ArrayAttr is a list of attributes.
type ArrayAttr struct{ items intern.List[Attr] }

// Array returns [items].
func Array(items ...Attr) ArrayAttr { return ArrayAttr{intern.Of(items...)} }

// IntArray returns an array of i64 attributes.
func IntArray(values ...int) ArrayAttr {
	items := make([]Attr, len(values))
	for i, n := range values {
		items[i] = Int(I64, n)
	}
	return Array(items...)
}

// Items returns the elements.
func (a ArrayAttr) Items() []Attr { return a.items.Slice() }

// DenseArrayAttr is a packed list of numbers, such as array<i32: 1, 2>.
type DenseArrayAttr struct {
	Elem   Type
	values intern.List[Scalar]
}

// DenseArray returns array<elem: values>.
func DenseArray(elem Type, values ...Scalar) DenseArrayAttr {
	return DenseArrayAttr{elem, intern.Of(values...)}
}

// DenseInts returns array<elem: values> for an integer elem.
func DenseInts(elem IntType, values ...int) DenseArrayAttr {
	scalars := make([]Scalar, len(values))
	for i, n := range values {
		scalars[i] = IntScalar(int64(n))
	}
	return DenseArray(elem, scalars...)
}

// Values returns the elements.
func (a DenseArrayAttr) Values() []Scalar { return a.values.Slice() }

// DenseAttr is a constant tensor or vector.
type DenseAttr struct {
	Type Shaped
	data string // little-endian; a single element when all are equal
}

// Dense returns the constant of type t with these row-major values. A single value fills it.
func Dense(t Shaped, values ...Scalar) DenseAttr {
	if len(values) > 1 && !slices.ContainsFunc(values, func(v Scalar) bool { return v != values[0] }) {
		values = values[:1]
	}
	data := make([]byte, len(values)*Bytes(t.Elem()))
	for i, v := range values {
		Store(t.Elem(), data, i, v)
	}
	return DenseAttr{t, string(data)}
}

// IsSplat reports whether all elements are equal.
func (a DenseAttr) IsSplat() bool { return len(a.data) == Bytes(a.Type.Elem()) }

// At returns the element at a row-major position.
func (a DenseAttr) At(i int) Scalar {
	if a.IsSplat() {
		i = 0
	}
	size := Bytes(a.Type.Elem())
	return Load(a.Type.Elem(), []byte(a.data[i*size:][:size]), 0)
}

// Bytes returns the stored elements, little-endian: just one for a splat.
func (a DenseAttr) Bytes() []byte { return []byte(a.data) }

// StridedAttr is a memref layout: an offset and a stride for each dimension.
type StridedAttr struct {
	Offset  int
	strides intern.List[int]
}

// Strided returns strided<[strides], offset: offset>.
func Strided(offset int, strides ...int) StridedAttr {
	return StridedAttr{offset, intern.Of(strides...)}
}

// Strides returns the strides, in elements.
func (a StridedAttr) Strides() []int { return a.strides.Slice() }

// Attrs is a set of named attributes under construction.
type Attrs map[string]Attr

// NamedAttr is one entry of a dictionary.
type NamedAttr struct {
	Name  string
	Value Attr
}

// DictAttr is a set of named attributes, sorted by name. The zero DictAttr is empty.
type DictAttr struct{ entries intern.List[NamedAttr] }

// Dict returns the dictionary of attrs, less those that are nil.
func Dict(attrs Attrs) DictAttr {
	if len(attrs) == 0 {
		return DictAttr{}
	}
	entries := make([]NamedAttr, 0, len(attrs))
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		if attrs[name] != nil {
			entries = append(entries, NamedAttr{name, attrs[name]})
		}
	}
	return DictAttr{intern.Of(entries...)}
}

// Entries returns the entries in order of name.
func (d DictAttr) Entries() []NamedAttr { return d.entries.Slice() }

// Len returns the number of entries.
func (d DictAttr) Len() int { return d.entries.Len() }

// Get returns the attribute of that name, or nil.
func (d DictAttr) Get(name string) Attr {
	for e := range d.entries.All() {
		if e.Name == name {
			return e.Value
		}
	}
	return nil
}

// Attrs returns the entries as a map that the caller may change.
func (d DictAttr) Attrs() Attrs {
	attrs := Attrs{}
	for e := range d.entries.All() {
		attrs[e.Name] = e.Value
	}
	return attrs
}

// With returns d with name set to value, or removed if value is nil.
func (d DictAttr) With(name string, value Attr) DictAttr {
	attrs := d.Attrs()
	attrs[name] = value
	return Dict(attrs)
}

// AsInt returns the value of an integer attribute.
func AsInt(a Attr) (int, bool) {
	if s, ok := a.(ScalarAttr); ok && !IsFloat(s.Type) {
		return int(s.Value.Int()), true
	}
	return 0, false
}

// AsInts returns the values of a list of integers in any of its three
// spellings: [1, 2], array<i64: 1, 2> or dense<[1, 2]>.
func AsInts(a Attr) ([]int, bool) {
	var values []int
	switch a := a.(type) {
	case ArrayAttr:
		for item := range a.items.All() {
			n, ok := AsInt(item)
			if !ok {
				return nil, false
			}
			values = append(values, n)
		}
		return values, true
	case DenseArrayAttr:
		for v := range a.values.All() {
			values = append(values, int(v.Int()))
		}
		return values, !IsFloat(a.Elem)
	case DenseAttr:
		const longestList = 1 << 10 // a splat can claim any length
		shape := a.Type.Shape()
		if len(shape) != 1 || shape[0] > longestList {
			return nil, false
		}
		for i := range shape[0] {
			values = append(values, int(a.At(i).Int()))
		}
		return values, !IsFloat(a.Type.Elem())
	}
	return nil, false
}

func (ScalarAttr) IsAttr()     {}
func (UnitAttr) IsAttr()       {}
func (StringAttr) IsAttr()     {}
func (OpaqueAttr) IsAttr()     {}
func (TypeAttr) IsAttr()       {}
func (MapAttr) IsAttr()        {}
func (SymbolAttr) IsAttr()     {}
func (ArrayAttr) IsAttr()      {}
func (DenseArrayAttr) IsAttr() {}
func (DenseAttr) IsAttr()      {}
func (StridedAttr) IsAttr()    {}
func (DictAttr) IsAttr()       {}
