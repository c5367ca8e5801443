package asm

import (
	"iter"
	"strings"

	"github.com/convir/convir/ir"
)

// Options say what Parse accepts.
type Options struct {
	Dialects []*ir.Dialect
	// AllowUnregistered accepts the attributes, the types and, in generic form, the ops of other dialects.
	AllowUnregistered bool
}

// parser is the state of one call of Parse.
type parser struct {
	*source
	allowUnregistered bool
	dialects          map[string]bool
	opDefs            map[string]*ir.OpDef
	typeDefs          map[string]ir.TypeDef

	types                     map[string]measured[ir.Type]
	shortTypes                map[string]map[string]measured[ir.Type] // by the name that they dropped
	dicts                     map[string]measured[ir.DictAttr]
	aliases                   map[string]measured[ir.Attr]
	tokens, expanded, deepest int // so far, for the limits

	files           map[string]*ir.Source
	locationAliases map[string]ir.Location
	relocations     []relocation

	memos map[*Grammar]*memo
	spare [][]token // windows' buffers

	scope           *scope
	defaultDialects []string // of the enclosing ops, outermost first
}

// relocation is a loc(...) that waits for the aliases at the end of the file.
type relocation struct {
	text span
	set  func(ir.Location)
}

// SplitMarker is the line at which ParseEach cuts a file.
const SplitMarker = "// -----"

// Parse reads and verifies a file of MLIR text. Its ops are put in a new
// module, unless they are one module already. Any error is an *ir.Diagnostic.
func Parse(name string, src []byte, options Options) (ir.Module, error) {
	s, err := newSource(name, src)
	if err != nil {
		return ir.Module{}, err
	}
	return newParser(s, options).parse(span{0, len(s.text)})
}

// ParseEach is Parse for each part of a file between lines of SplitMarker. Locations count from the top of the file.
func ParseEach(name string, src []byte, options Options) iter.Seq2[ir.Module, error] {
	return func(yield func(ir.Module, error) bool) {
		s, err := newSource(name, src)
		if err != nil {
			yield(ir.Module{}, err)
			return
		}
		var part span
		for line := range strings.Lines(s.text) {
			if strings.TrimSpace(line) == SplitMarker {
				if !yield(newParser(s, options).parse(part)) {
					return
				}
				part.start = part.end + len(line)
			}
			part.end += len(line)
		}
		yield(newParser(s, options).parse(part))
	}
}

func (p *parser) parse(text span) (m ir.Module, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case bailout:
			m, err = ir.Module{}, failure.err
		default:
			panic(failure)
		}
	}()
	m = p.module(text)
	// Verifying comes before loc(...) takes effect, so that an error points into the text at hand.
	if err := ir.Verify(m.Op); err != nil {
		return ir.Module{}, err
	}
	for _, r := range p.relocations {
		r.set(p.reader(r.text).location())
	}
	return m, nil
}

func newParser(s *source, options Options) *parser {
	p := &parser{
		source:            s,
		allowUnregistered: options.AllowUnregistered,
		dialects:          map[string]bool{"builtin": true},
		opDefs:            map[string]*ir.OpDef{ir.ModuleOp.Name: ir.ModuleOp},
		typeDefs:          map[string]ir.TypeDef{},
		types:             map[string]measured[ir.Type]{},
		shortTypes:        map[string]map[string]measured[ir.Type]{},
		dicts:             map[string]measured[ir.DictAttr]{},
		aliases:           map[string]measured[ir.Attr]{},
		files:             map[string]*ir.Source{s.file.Name: s.file},
		locationAliases:   map[string]ir.Location{},
		memos:             map[*Grammar]*memo{},
		defaultDialects:   []string{"builtin"},
	}
	for _, d := range options.Dialects {
		p.dialects[d.Name] = true
		for _, def := range d.Ops {
			p.opDefs[def.Name] = def
		}
		for _, def := range d.Types {
			p.typeDefs[def.Name] = def
		}
	}
	return p
}

func (p *parser) module(text span) ir.Module {
	m := ir.NewModule(ir.Location{Source: p.file})
	p.isolated(func() {
		top := regionParser{parser: p, region: m.Regions()[0], block: m.Body(), isFile: true}
		top.statements(text)
	})
	if only, ok := ir.As[ir.Module](m.Body().First()); ok && only.Next() == nil {
		only.Detach()
		return only
	}
	return m
}

// requireUnregistered fails unless things of unknown dialects are allowed.
func (p *parser) requireUnregistered(at int, kind, name string) {
	if !p.allowUnregistered {
		p.failf(at, "%s '%s' belongs to the unregistered dialect '%s'; --allow-unregistered-dialect accepts it",
			kind, name, dialectOf(name))
	}
}
