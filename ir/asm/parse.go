package asm

import (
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

	types             map[string]measured[ir.Type]
	shortTypes        map[string]map[string]measured[ir.Type] // by the name that they dropped
	dicts             map[string]measured[ir.DictAttr]
	aliases           map[string]measured[ir.Attr]
	expanded, deepest int

	files           map[string]*ir.Source
	locationAliases map[string]ir.Location
	relocations     []relocation

	scope           *scope
	defaultDialects []string // of the enclosing ops, outermost first
}

// relocation is a loc(...) that waits for the aliases at the end of the file.
type relocation struct {
	text span
	set  func(ir.Location)
}

// Parse reads and verifies a file of MLIR text. Its ops are put in a new
// module, unless they are one module already. Any error is an *ir.Diagnostic.
func Parse(name string, src []byte, options Options) (m ir.Module, err error) {
	if len(src) > MaxFileSize {
		start := ir.Location{Source: &ir.Source{Name: name}, Line: 1, Col: 1}
		return ir.Module{}, start.Errorf("the file is larger than the limit of %d bytes", MaxFileSize)
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case bailout:
			m, err = ir.Module{}, failure.err
		default:
			panic(failure)
		}
	}()
	p := newParser(newSource(name, strings.TrimPrefix(string(src), "\uFEFF")), options)
	p.checkEncoding()
	m = p.module()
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

// checkEncoding names the kinds of file that are often mistaken for MLIR text.
func (p *parser) checkEncoding() {
	switch head := p.text[:min(len(p.text), 4)]; {
	case head == "ML\xefR":
		p.file.Text = ""
		p.failf(0, "this is MLIR bytecode; only text can be read")
	case strings.HasPrefix(head, "\xff\xfe"), strings.HasPrefix(head, "\xfe\xff"), strings.Contains(head, "\x00"):
		p.file.Text = ""
		p.failf(0, "this file is UTF-16 or binary; save it as UTF-8")
	}
}

func (p *parser) module() ir.Module {
	m := ir.NewModule(ir.Location{Source: p.file})
	p.isolated(func() {
		top := regionParser{parser: p, region: m.Regions()[0], block: m.Body(), isFile: true}
		top.statements(span{0, len(p.text)})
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
