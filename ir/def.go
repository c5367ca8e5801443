package ir

// Trait is a set of facts about a kind of op that the verifier and passes rely on.
type Trait uint

// The traits.
const (
	// Pure ops have no effect but their results, so they may be merged, moved and dropped.
	Pure Trait = 1 << iota
	// Transparent ops have just the effects of the ops in their regions.
	Transparent
	// Terminator ops end a block.
	Terminator
	// NoTerminator ops have regions whose blocks need no terminator.
	NoTerminator
	// SingleBlock ops have at most one block in each region.
	SingleBlock
	// Isolated ops have regions that use no value from outside.
	Isolated
	// SymbolTable ops hold ops with distinct sym_name attributes.
	SymbolTable
	// Constant ops have one result, given by their "value" attribute.
	Constant
	// Unregistered ops were read in generic form, and nothing is known of them.
	Unregistered
)

// Variadic as a count of operands, results or regions leaves the check to the op's own verifier.
const Variadic = -1

// OpDef describes a kind of op. Make one with Define or DefineFamily.
type OpDef struct {
	Name    string
	Doc     string // for the op reference
	Example string // one use in custom form, for the op reference
	Traits  Trait

	// The verifier checks these counts before it asks the op's view.
	Operands, Results, Regions int
	// Properties names the attributes that are the op's own. The generic form prints them in <{...}>.
	Properties []string
	// Flags names the attributes that count by their presence. The verifier refuses a value on one, such as false.
	Flags []string

	view func(*Op) View
}

// View is an op seen through a dialect's typed accessors. Embedding *Op makes a struct a View.
type View interface{ Generic() *Op }

// Generic returns the op itself, without its view.
func (op *Op) Generic() *Op { return op }

// Define completes def for ops whose view is V.
func Define[V interface {
	~struct{ *Op }
	View
}](def OpDef) *OpDef {
	return DefineFamily(def, func(op *Op) V { return V{op} })
}

// DefineFamily completes def for ops whose view carries more than the op, as
// when addf and mulf share a view and differ in one function.
func DefineFamily[V View](def OpDef, view func(*Op) V) *OpDef {
	def.view = func(op *Op) View { return view(op) }
	return &def
}

// DefineUnregistered returns a definition for an op of an unknown dialect.
func DefineUnregistered(name string) *OpDef {
	return &OpDef{Name: name, Traits: Unregistered, Operands: Variadic, Results: Variadic, Regions: Variadic}
}

// View returns the typed view of op. With a nil op it serves to ask what the kind implements.
func (d *OpDef) View(op *Op) View {
	if d.view == nil {
		return op
	}
	return d.view(op)
}

// Has reports whether op has any of the traits.
func (op *Op) Has(traits Trait) bool { return op.def.Traits&traits != 0 }

// IsPure reports whether op and all that it holds are free of effects.
func (op *Op) IsPure() bool {
	for inner := range op.Walk() {
		if !inner.Has(Pure | Transparent) {
			return false
		}
	}
	return true
}

// As returns op's view as V, which is a view's type or an interface. A nil op is nothing.
func As[V View](op *Op) (V, bool) {
	if op == nil {
		var none V
		return none, false
	}
	v, ok := op.def.View(op).(V)
	return v, ok
}

// Verifier is a view with rules of its own. The error needs no location; the op's is added.
// It runs once the counts are right, and before the ops in its regions are verified.
type Verifier interface {
	View
	Verify() error
}

// Folder is a view that can sometimes name its single result without computing
// it: as an existing value or as a constant. It returns two nils otherwise.
type Folder interface {
	View
	Fold() (*Value, Attr)
}

// ConstantOf returns the attribute that v is known to equal, or nil.
func ConstantOf(v *Value) Attr {
	if v.op == nil || !v.op.Has(Constant) {
		return nil
	}
	return v.op.Attr("value")
}

// Dialect is a named family of ops and types. Dialects are plain values that a tool lists.
type Dialect struct {
	Name  string
	Doc   string
	Ops   []*OpDef
	Types []TypeDef
	// Constant builds the op that gives a folded value of type t. It may be nil, or return nil.
	Constant func(b *Builder, value Attr, t Type) *Value
}

// TypeDef describes a type of a dialect, such as !migraphx.shaped<...>.
type TypeDef struct {
	Name string // in full, without the "!"
	// Parse reads what stands between the angle brackets, which is "" if there are none.
	// It may call nested for a type inside that text.
	Parse func(body string, nested func(text string) (Type, error)) (Type, error)
}
