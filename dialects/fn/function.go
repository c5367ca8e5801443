package fn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
)

// The attributes that make up a function's signature.
const (
	TypeAttr        = "function_type"
	ArgAttrsAttr    = "arg_attrs"
	ResultAttrsAttr = "res_attrs"
	VisibilityAttr  = "sym_visibility"
)

// Func is a function, or without a body the declaration of one. Its methods
// read only the attributes above, so Func{op} also serves for ops such as gpu.func.
type Func struct{ *ir.Op }

// FuncOp defines func.func.
var FuncOp = ir.Define[Func](ir.OpDef{
	Name:       "func.func",
	Doc:        "Defines a function, or declares a private one that has no body. Arguments and results may carry attributes.",
	Example:    "func.func @identity(%x: f32 {mhal.read_access}) -> f32 {\n  return %x : f32\n}",
	Traits:     ir.Isolated,
	Regions:    1,
	Properties: []string{ArgAttrsAttr, TypeAttr, "no_inline", ResultAttrsAttr, ir.SymbolName, VisibilityAttr},
})

// NewFunc adds a function whose body has the arguments of t and no ops yet.
func NewFunc(b *ir.Builder, name string, t ir.FunctionType) Func {
	return Func{b.Create(FuncOp, ir.State{
		Attrs:   ir.Attrs{ir.SymbolName: ir.StringAttr(name), TypeAttr: ir.TypeAttr{Type: t}},
		Regions: []*ir.Region{ir.NewRegion(ir.NewBlock(t.Inputs()...))},
	})}
}

// SymbolName returns the function's name, without the "@".
func (f Func) SymbolName() string { return f.TextAttr(ir.SymbolName) }

// Type returns the signature.
func (f Func) Type() ir.FunctionType {
	t, _ := f.signature()
	return t
}

func (f Func) signature() (ir.FunctionType, bool) {
	attr, _ := f.Attr(TypeAttr).(ir.TypeAttr)
	t, ok := attr.Type.(ir.FunctionType)
	return t, ok
}

// SetType changes the signature and leaves the body to the caller.
// Arguments and results keep their attributes by position.
func (f Func) SetType(t ir.FunctionType) {
	f.SetAttr(TypeAttr, ir.TypeAttr{Type: t})
	f.SetAttr(ArgAttrsAttr, dictList(f.dicts(ArgAttrsAttr, len(t.Inputs()))))
	f.SetAttr(ResultAttrsAttr, dictList(f.dicts(ResultAttrsAttr, len(t.Results()))))
}

// ArgAttrs returns the attributes of argument i.
func (f Func) ArgAttrs(i int) ir.DictAttr { return f.dicts(ArgAttrsAttr, i+1)[i] }

// ResultAttrs returns the attributes of result i.
func (f Func) ResultAttrs(i int) ir.DictAttr { return f.dicts(ResultAttrsAttr, i+1)[i] }

// SetArgAttrs replaces the attributes of argument i.
func (f Func) SetArgAttrs(i int, attrs ir.DictAttr) {
	dicts := f.dicts(ArgAttrsAttr, len(f.Type().Inputs()))
	dicts[i] = attrs
	f.SetAttr(ArgAttrsAttr, dictList(dicts))
}

// SetResultAttrs replaces the attributes of result i.
func (f Func) SetResultAttrs(i int, attrs ir.DictAttr) {
	dicts := f.dicts(ResultAttrsAttr, len(f.Type().Results()))
	dicts[i] = attrs
	f.SetAttr(ResultAttrsAttr, dictList(dicts))
}

// dicts returns count dictionaries from the named list, with empty ones where it has none.
func (f Func) dicts(name string, count int) []ir.DictAttr {
	list, _ := f.Attr(name).(ir.ArrayAttr)
	items, dicts := list.Items(), make([]ir.DictAttr, count)
	for i := range min(count, len(items)) {
		dicts[i], _ = items[i].(ir.DictAttr)
	}
	return dicts
}

// dictList returns dicts as one attribute, or nil if all are empty.
func dictList(dicts []ir.DictAttr) ir.Attr {
	if !slices.ContainsFunc(dicts, func(d ir.DictAttr) bool { return d.Len() > 0 }) {
		return nil
	}
	items := make([]ir.Attr, len(dicts))
	for i, d := range dicts {
		items[i] = d
	}
	return ir.Array(items...)
}

// Verify checks the signature, and that the body's arguments follow it.
func (f Func) Verify() error {
	if err := f.VerifySignature(); err != nil {
		return err
	}
	switch body, visibility := f.Body(), f.TextAttr(VisibilityAttr); {
	case body == nil && (visibility == "" || visibility == "public"):
		return errors.New("has no body, so it must be private")
	case body != nil && body.NumArgs() != len(f.Type().Inputs()):
		return fmt.Errorf("has %d argument(s) in its entry block but %d in its type", body.NumArgs(), len(f.Type().Inputs()))
	}
	return nil
}

// VerifySignature checks the name, the type, the attribute lists, and that
// the body's arguments, if there is a body, begin with those of the type.
func (f Func) VerifySignature() error {
	t, typed := f.signature()
	if _, named := f.Attr(ir.SymbolName).(ir.StringAttr); !named || !typed {
		return fmt.Errorf("needs a string '%s' and a function type '%s'", ir.SymbolName, TypeAttr)
	}
	if v := f.Attr(VisibilityAttr); v != nil && !slices.Contains([]string{"public", "private", "nested"}, f.TextAttr(VisibilityAttr)) {
		return fmt.Errorf(`has visibility %v, not "public", "private" or "nested"`, v)
	}
	inputs := t.Inputs()
	if body := f.Body(); body != nil {
		if args := ir.TypesOf(body.Args()); !slices.Equal(args[:min(len(args), len(inputs))], inputs) {
			return fmt.Errorf("has an entry block with arguments %s, but its type says %s", typeList(args), typeList(inputs))
		}
	}
	if err := f.verifyDicts(ArgAttrsAttr, len(inputs)); err != nil {
		return err
	}
	return f.verifyDicts(ResultAttrsAttr, len(t.Results()))
}

func (f Func) verifyDicts(name string, count int) error {
	if f.Attr(name) == nil {
		return nil
	}
	list, ok := f.Attr(name).(ir.ArrayAttr)
	notDict := func(a ir.Attr) bool { _, ok := a.(ir.DictAttr); return !ok }
	if items := list.Items(); !ok || len(items) != count || slices.ContainsFunc(items, notDict) {
		return fmt.Errorf("needs '%s' to be a list of %d dictionaries", name, count)
	}
	return nil
}

// typeList spells types in parentheses.
func typeList(types []ir.Type) string {
	text := ir.Function(types, nil).String()
	return text[:len(text)-len(" -> ()")]
}
