package asm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

func (r *reader) typ() ir.Type {
	r.p.count(r.pos, 1)
	if r.accept("(") {
		inputs := r.typeList()
		if r.expect("->"); r.accept("(") {
			return ir.Function(inputs, r.typeList())
		}
		return ir.Function(inputs, []ir.Type{r.typ()})
	}
	switch t := r.next(); {
	case t.kind == tokenTypeOf:
		return remember(r, r.p.types, t.span, func() ir.Type { return r.shaped(t) })
	case t.kind == tokenBang:
		return remember(r, r.p.types, t.span, func() ir.Type { return r.namedType(t) })
	case t.kind == tokenIdent && namesScalar(r.slice(t.span)):
		return r.scalarType(t.span)
	default:
		r.failExpected(t.start, "a type")
		return nil
	}
}

// onlyType reads a type that must fill the reader's text.
func (r *reader) onlyType() ir.Type {
	t := r.typ()
	r.expectEnd("the end of the type")
	return t
}

func (r *reader) typeList() (types []ir.Type) {
	r.list(")", func() { types = append(types, r.typ()) })
	return types
}

func (r *reader) scalarType(at span) ir.Type {
	word := r.slice(at)
	if word == "index" {
		return ir.Index
	}
	if t, ok := ir.FloatTypeNamed(word); ok {
		return t
	}
	prefix, digits, _ := strings.Cut(word, "i")
	bits, err := strconv.Atoi(digits)
	sign := slices.Index([]string{ir.Signless: "", ir.Signed: "s", ir.Unsigned: "u"}, prefix)
	if err != nil || sign < 0 {
		r.failf(at.start, "type '%s' is not supported", word)
	}
	if bits < 1 || bits > 64 {
		r.failf(at.start, "an integer type has 1 to 64 bits, not %d", bits)
	}
	return ir.IntType{Bits: bits, Sign: ir.Signedness(sign)}
}

func (r *reader) shaped(t token) ir.Type {
	name, brackets := r.split(t)
	if name == "complex" || name == "tuple" {
		r.failf(t.start, "%s types are not supported", name)
	}
	body := r.within(brackets.inside())
	shape := body.shape()
	elemStart := body.pos
	elem := body.typ()
	_, isVector := elem.(ir.VectorType)
	_, isOpaque := elem.(ir.OpaqueType)
	if ir.Bits(elem) == 0 && (name == "vector" || !isVector && !isOpaque) {
		r.failf(elemStart, "a %s cannot hold elements of type %v", name, elem)
	}
	var shaped ir.Shaped
	switch name {
	case "tensor":
		shaped = ir.Tensor(elem, shape...)
	case "memref":
		shaped = body.memrefAttrs(ir.MemRef(elem, shape...))
	default:
		if shaped = ir.Vector(elem, shape...); slices.ContainsFunc(shape, func(size int) bool { return size < 1 }) {
			r.failf(t.start, "a vector's sizes must be positive constants, not %s", ir.FormatShape(shape))
		}
	}
	body.expectEnd("'>'")
	r.checkShape(t.start, shaped)
	return shaped
}

// shape reads "2x?x" by characters, since "0x1" there is two sizes and no hexadecimal number.
func (r *reader) shape() (sizes []int) {
	for {
		switch c := r.skipSpace(); {
		case c == '*':
			r.failf(r.pos, "unranked types are not supported")
		case c == '[':
			r.failf(r.pos, "scalable vectors are not supported")
		case r.accept("?"):
			sizes = append(sizes, ir.Dynamic)
		case isDigit(c):
			start := r.pos
			r.skipWhile(isDigit)
			sizes = append(sizes, r.magnitude(span{start, r.pos}))
		default:
			return sizes
		}
		if r.checkRank(r.pos, len(sizes)); r.skipSpace() != 'x' {
			r.failExpected(r.pos, "'x' after a size")
		}
		r.pos++
	}
}

// memrefAttrs reads the layout and address space that may follow a memref's element type.
func (r *reader) memrefAttrs(t ir.MemRefType) ir.MemRefType {
	for t.Space == nil && r.accept(",") {
		r.skipSpace()
		at, rank := r.pos, t.Rank()
		switch a := r.attr().(type) {
		case ir.StridedAttr:
			t.Layout, rank = a, len(a.Strides())
		case ir.MapAttr:
			if rank = a.Map.NumDims; !isIdentity(a.Map) {
				t.Layout = a
			}
		default:
			if n, isInt := ir.AsInt(a); !isInt || n != 0 {
				t.Space = a
			}
		}
		if rank != t.Rank() {
			r.failf(at, "the layout has %d dimensions but the memref has %d", rank, t.Rank())
		}
	}
	return t
}

// namedType reads !alias, !dialect.name or !dialect.name<body>.
func (r *reader) namedType(t token) ir.Type {
	name, body := r.split(t)
	if !body.present() && !strings.Contains(name, ".") {
		return r.alias(t.span).(ir.TypeAttr).Type
	}
	if def, ok := r.p.typeDefs[name[1:]]; ok {
		return r.dialectType(def, t.start, body)
	}
	if dialect := dialectOf(name[1:]); r.p.dialects[dialect] {
		r.failf(t.start, "dialect '%s' has no type '%s'", dialect, name)
	}
	r.p.requireUnregistered(t.start, "type", name[1:])
	return ir.OpaqueType(r.slice(t.span))
}

func (r *reader) dialectType(def ir.TypeDef, at int, body span) ir.Type {
	if body.present() {
		body = body.inside()
	}
	text := r.slice(body)
	t, err := def.Parse(text, func(part string) (ir.Type, error) {
		index := strings.Index(text, part)
		if index < 0 || part == "" {
			r.failExpected(max(at, body.end), "a type")
		}
		return r.within(span{body.start + index, body.start + index + len(part)}).onlyType(), nil
	})
	if err != nil {
		r.failf(at, "%v", err)
	}
	if shaped, ok := t.(ir.Shaped); ok {
		r.checkShape(at, shaped)
	}
	return t
}

func dialectOf(name string) string {
	dialect, _, _ := strings.Cut(name, ".")
	return dialect
}
