package affine

import (
	"fmt"
	"strconv"
	"strings"
)

// String spells e as MLIR does.
func (e Expr) String() string {
	if e.IsConst() {
		return strconv.Itoa(e.constant)
	}
	var s strings.Builder
	for i, t := range e.Terms() {
		switch {
		case i == 0:
			s.WriteString(t.scaled(t.Coef))
		case t.Coef < 0:
			s.WriteString(" - " + t.scaled(-t.Coef))
		default:
			s.WriteString(" + " + t.scaled(t.Coef))
		}
	}
	if e.constant < 0 {
		fmt.Fprintf(&s, " - %d", -e.constant)
	} else if e.constant > 0 {
		fmt.Fprintf(&s, " + %d", e.constant)
	}
	return s.String()
}

func (a Atom) scaled(coef int) string {
	switch coef {
	case 1:
		return a.String()
	case -1:
		return "-" + a.Expr().operand()
	}
	return fmt.Sprintf("%s * %d", a.Expr().operand(), coef)
}

// operand spells e so that it binds tighter than any operator.
func (e Expr) operand() string {
	if a, ok := e.AsAtom(); ok && !a.divides() {
		return a.String()
	}
	return "(" + e.String() + ")"
}

// String spells a as MLIR does.
func (a Atom) String() string {
	switch a.Kind {
	case KindSymbol:
		return "s" + strconv.Itoa(a.Pos)
	case KindFloorDiv:
		return fmt.Sprintf("%s floordiv %d", a.Dividend().operand(), a.Divisor)
	case KindMod:
		return fmt.Sprintf("%s mod %d", a.Dividend().operand(), a.Divisor)
	}
	return "d" + strconv.Itoa(a.Pos)
}

// String spells m as MLIR does inside affine_map<...>.
func (m Map) String() string {
	list := func(n int, item func(int) Expr) string {
		items := make([]string, n)
		for i := range items {
			items[i] = item(i).String()
		}
		return strings.Join(items, ", ")
	}
	s := "(" + list(m.NumDims, Dim) + ")"
	if m.NumSymbols > 0 {
		s += "[" + list(m.NumSymbols, Symbol) + "]"
	}
	results := m.Results()
	return s + " -> (" + list(len(results), func(i int) Expr { return results[i] }) + ")"
}
