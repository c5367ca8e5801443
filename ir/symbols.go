package ir

// SymbolName is the attribute under which an op is known in a symbol table.
const SymbolName = "sym_name"

// Symbols resolves symbol references. It indexes each table on first use, so
// it is stale once symbols are added or renamed. The zero Symbols is ready.
type Symbols struct{ tables map[*Op]map[string]*Op }

// SymbolUser is a view with rules about the symbols that it names. They are
// checked after all other rules, so the ops referred to are valid.
type SymbolUser interface {
	View
	VerifySymbols(*Symbols) error
}

// Lookup resolves ref in the nearest symbol table that is or holds from. It returns nil if there is no such symbol.
func (s *Symbols) Lookup(from *Op, ref SymbolAttr) *Op {
	for from != nil && !from.Has(SymbolTable) {
		from = from.Parent()
	}
	for _, name := range ref.Path() {
		if from == nil || !from.Has(SymbolTable) || from.Body() == nil {
			return nil
		}
		from = s.table(from)[name]
	}
	return from
}

func (s *Symbols) table(op *Op) map[string]*Op {
	if table, ok := s.tables[op]; ok {
		return table
	}
	table := map[string]*Op{}
	for inner := range op.Body().Ops() {
		if name, ok := inner.Attr(SymbolName).(StringAttr); ok && table[string(name)] == nil {
			table[string(name)] = inner
		}
	}
	if s.tables == nil {
		s.tables = map[*Op]map[string]*Op{}
	}
	s.tables[op] = table
	return table
}

func (s *Symbols) verifyDistinct(op *Op) error {
	if op.Body() == nil {
		return nil
	}
	for inner := range op.Body().Ops() {
		if name, ok := inner.Attr(SymbolName).(StringAttr); ok {
			if first := s.table(op)[string(name)]; first != inner {
				return inner.Loc.Errorf("redefinition of symbol named '%s'", string(name)).Notef(first.Loc, "first defined here")
			}
		}
	}
	return nil
}
