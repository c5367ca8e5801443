package asm

import (
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/convir/convir/ir"
)

func (r *reader) attr() ir.Attr { return r.attrOfType(nil) }

// attrOfType reads an attribute. If that is a number or dense<...> without a type, it gets implied.
func (r *reader) attrOfType(implied ir.Type) ir.Attr {
	r.p.count(r.pos, 1)
	switch c := r.skipSpace(); {
	case c == '-' || isDigit(c):
		return r.numberAttr(implied)
	case c == '@':
		return r.symbol()
	case r.accept("["):
		var items []ir.Attr
		r.list("]", func() { items = append(items, r.attr()) })
		return ir.Array(items...)
	case r.accept("true"):
		return ir.Bool(true)
	case r.accept("false"):
		return ir.Bool(false)
	case r.accept("unit"):
		return ir.UnitAttr{}
	}
	switch t := r.next(); {
	case t.kind == tokenString:
		return ir.StringAttr(r.unquote(t.span))
	case t.kind == tokenBraces:
		return r.dict(t.span)
	case t.kind == tokenHash:
		return r.namedAttr(t)
	case t.kind == tokenDense, t.kind == tokenAttrOf:
		return r.builtinAttr(t, implied)
	case t.kind == tokenLoc:
		r.failf(t.start, "a location cannot be an attribute's value")
	case t.kind == tokenTypeOf, t.kind == tokenBang, r.slice(t.span) == "(", t.kind == tokenIdent && namesScalar(r.slice(t.span)):
		r.pos = t.start
		return ir.TypeAttr{Type: r.typ()}
	default:
		r.failExpected(t.start, "an attribute")
	}
	return nil
}

func (r *reader) dict(braces span) ir.DictAttr {
	return remember(r, r.p.dicts, braces, func() ir.DictAttr {
		body, attrs := r.within(braces.inside()), ir.Attrs{}
		for !body.atEnd() {
			if len(attrs) > 0 && !body.accept(",") {
				r.failExpected(body.pos, "',' or '}'")
			}
			key := body.next()
			r.p.count(key.start, 1)
			name := r.name(key.kind, key.span, "an attribute's name")
			if attrs[name] != nil {
				r.failf(key.start, "duplicate key '%s' in dictionary attribute", name)
			}
			if attrs[name] = (ir.UnitAttr{}); body.accept("=") {
				attrs[name] = body.attr()
			}
		}
		return ir.Dict(attrs)
	})
}

// name returns a bare or quoted name.
func (r *reader) name(kind lexer.TokenType, at span, what string) string {
	switch {
	case kind == tokenIdent:
		return r.slice(at)
	case kind != tokenString || at.end-at.start == len(`""`):
		r.failExpected(at.start, what)
	}
	return r.unquote(at)
}

func (r *reader) symbol() ir.SymbolAttr {
	var path []string
	for len(path) == 0 || r.accept("::") {
		t := r.expectToken(tokenSymbol, "a symbol name")
		r.checkDepth(t.start, len(path))
		if t.start++; r.text[t.start] == '"' {
			path = append(path, r.unquote(t.span))
		} else {
			path = append(path, r.slice(t.span))
		}
	}
	return ir.Symbol(path...)
}

// namedAttr reads #alias, or keeps the spelling of #dialect.name<body>.
func (r *reader) namedAttr(t token) ir.Attr {
	name, body := r.split(t)
	if !body.present() && !strings.Contains(name, ".") {
		return r.alias(t.span)
	}
	// Modules from MIGraphX and rocMLIR carry attributes of rock and mhal, which mean nothing here.
	if dialect := dialectOf(name[1:]); !r.p.dialects[dialect] && dialect != "rock" && dialect != "mhal" {
		r.p.requireUnregistered(t.start, "attribute", name[1:])
	}
	return ir.OpaqueAttr(strings.ReplaceAll(r.slice(t.span), "\r\n", "\n"))
}

func (r *reader) builtinAttr(t token, implied ir.Type) ir.Attr {
	name, brackets := r.split(t)
	body := r.within(brackets.inside())
	var a ir.Attr
	switch name {
	case "dense":
		if implied == nil || r.skipSpace() == ':' {
			r.expect(":")
			implied = r.typ()
		}
		a = body.dense(t.start, implied)
	case "array":
		a = body.denseArray()
	case "strided":
		a = body.strided()
	case "affine_map":
		a = ir.MapAttr{Map: body.affineMap()}
	default:
		r.failf(t.start, "%s attributes are not supported", name)
	}
	body.expectEnd("'>'")
	return a
}

func (r *reader) strided() ir.StridedAttr {
	size := func() int {
		if r.accept("?") {
			return ir.Dynamic
		}
		return r.integer()
	}
	var strides []int
	r.expect("[")
	r.list("]", func() {
		strides = append(strides, size())
		r.checkRank(r.pos, len(strides))
	})
	if !r.accept(",") {
		return ir.Strided(0, strides...)
	}
	r.expect("offset")
	r.expect(":")
	return ir.Strided(size(), strides...)
}
