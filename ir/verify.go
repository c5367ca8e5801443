package ir

// Verify checks op and all that it holds: counts, terminators, dominance,
// symbols, and each op's own rules. It returns the first fault as a *Diagnostic.
// References into a symbol table around op are left to the verifying of that table.
func Verify(op *Op) error {
	v := verifier{root: op, defined: map[*Op]struct{}{}, dominance: dominance{}}
	if err := v.op(op); err != nil {
		return err
	}
	for _, user := range v.symbolUsers {
		if err := user.VerifySymbols(&v.symbols); err != nil {
			return user.Generic().Locate(err)
		}
	}
	return nil
}

type verifier struct {
	root        *Op
	defined     map[*Op]struct{} // ops of the current isolated scope whose results are ready
	dominance   dominance
	symbols     Symbols
	symbolUsers []SymbolUser
}

func (v *verifier) op(op *Op) error {
	if err := verifyStructure(op); err != nil {
		return err
	}
	for i := range op.operands {
		if err := v.operand(op, i); err != nil {
			return err
		}
	}
	view := op.def.View(op)
	if rules, ok := view.(Verifier); ok {
		if err := rules.Verify(); err != nil {
			return op.Locate(err)
		}
	}
	if user, ok := view.(SymbolUser); ok && v.holdsTableOf(op) {
		v.symbolUsers = append(v.symbolUsers, user)
	}
	if op.Has(SymbolTable) {
		if err := v.symbols.verifyDistinct(op); err != nil {
			return err
		}
	}
	return v.regions(op)
}

func (v *verifier) holdsTableOf(op *Op) bool {
	for op != v.root && !op.Has(SymbolTable) {
		op = op.Parent()
	}
	return op.Has(SymbolTable) || op.Parent() == nil
}

func (v *verifier) regions(op *Op) error {
	if op.Has(Isolated) {
		outer := v.defined
		v.defined = map[*Op]struct{}{}
		defer func() { v.defined = outer }()
	}
	for _, r := range op.regions {
		for _, b := range r.blocks {
			for inner := b.first; inner != nil; inner = inner.next {
				if err := v.op(inner); err != nil {
					return err
				}
				v.defined[inner] = struct{}{}
			}
		}
	}
	return nil
}

func (v *verifier) operand(op *Op, i int) error {
	value := op.Operand(i)
	if value == nil || value.Block() == nil {
		return op.Errorf("operand #%d is not defined", i)
	}
	home := value.Block()
	for user := op; user != nil && user.block != nil; user = user.Parent() {
		if user == v.root {
			return nil // defined outside what is being verified
		}
		if user.block.region == home.region {
			_, ready := v.defined[value.op]
			if user.block == home && (ready || value.op == nil) || user.block != home && v.dominance.holds(home, user.block) {
				return nil
			}
			break
		}
		if parent := user.Parent(); parent != nil && parent.Has(Isolated) {
			if parent.Holds(home.Parent()) {
				break
			}
			return op.Errorf("uses a value defined outside the enclosing '%s'", parent.Name())
		}
	}
	err := op.Errorf("operand #%d does not dominate this use", i)
	if value.op != nil {
		return err.Notef(value.op.Loc, "defined here")
	}
	return err
}

func verifyStructure(op *Op) error {
	for _, count := range [...]struct {
		what       string
		have, want int
	}{
		{"operand", len(op.operands), op.def.Operands},
		{"result", len(op.results), op.def.Results},
		{"region", len(op.regions), op.def.Regions},
	} {
		if count.want != Variadic && count.have != count.want {
			return op.Errorf("needs %d %s(s) but has %d", count.want, count.what, count.have)
		}
	}
	for _, name := range op.def.Flags {
		if value := op.Attr(name); value != nil && value != (UnitAttr{}) {
			return op.Errorf("attribute '%s' takes no value but has %v; write its name alone, or leave it out", name, value)
		}
	}
	if len(op.successors) > 0 && !op.Has(Terminator|Unregistered) {
		return op.Errorf("cannot branch")
	}
	if op.next != nil && (op.Has(Terminator) || len(op.successors) > 0) {
		return op.Errorf("must be the last op of its block")
	}
	for _, target := range op.successors {
		if op.Parent() != nil && (target.region != op.block.region || target == target.region.Entry()) {
			return op.Errorf("can branch only to a block of its own region, other than the first")
		}
	}
	for i, r := range op.regions {
		if op.Has(SingleBlock) && len(r.blocks) > 1 {
			return op.Errorf("region #%d has %d blocks but may have one", i, len(r.blocks))
		}
		for _, b := range r.blocks {
			if !op.Has(NoTerminator|Unregistered) && (b.last == nil || !b.last.Has(Terminator|Unregistered)) {
				return op.Errorf("has a block that does not end with a terminator")
			}
		}
	}
	return nil
}
