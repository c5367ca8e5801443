package linalg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

const (
	stridesAttr   = "strides"
	dilationsAttr = "dilations"
)

// einsum gives the subscripts of two inputs and their sum, with a letter for each loop. A capital is the filter
// tap along the output position of that small letter; in x, the small letter stands for where the two meet.
type einsum struct{ loops, x, y, sum string }

// taps returns the capitals, in the order of the strides and dilations.
func (e einsum) taps() []rune {
	return slices.DeleteFunc([]rune(e.y), func(letter rune) bool { return letter > 'Z' })
}

func (e einsum) loop(letter rune) affine.Expr { return affine.Dim(strings.IndexRune(e.loops, letter)) }

// tapAlong returns which of the taps runs along an output position, or -1.
func (e einsum) tapAlong(letter rune) int { return slices.Index(e.taps(), letter-'a'+'A') }

func (e einsum) nest(strides, dilations []int) loopNest {
	var nest loopNest
	for i, letters := range []string{e.x, e.y, e.sum} {
		var subscripts []affine.Expr
		for _, letter := range letters {
			subscript := e.loop(letter)
			if d := e.tapAlong(letter); i == 0 && d >= 0 {
				subscript = subscript.Mul(strides[d]).Add(e.loop(e.taps()[d]).Mul(dilations[d]))
			}
			subscripts = append(subscripts, subscript)
		}
		nest.maps = append(nest.maps, affine.NewMap(len(e.loops), 0, subscripts...))
	}
	for _, letter := range e.loops {
		it := Reduction
		if strings.ContainsRune(e.sum, letter) {
			it = Parallel
		}
		nest.iterators = append(nest.iterators, it)
	}
	return nest
}

func (e einsum) ones() []int { return slices.Repeat([]int{1}, len(e.taps())) }

// update is what an op does at each point of an einsum.
type update struct {
	formula    string // for the reference, with verbs for the subscripts of x, y and z
	zeroPoints bool   // a scalar for each of x and y follows them
	payload    func(b *ir.Builder, attrs ir.Attrs, args []*ir.Value) *ir.Value
}

// describe returns the op's definition, with its formula and an example.
func (e einsum) describe(name, summary string, u update) ir.OpDef {
	var formulas, types [3]string
	for i, letters := range []string{e.x, e.y, e.sum} {
		var subscripts []string
		var shape []int
		for _, letter := range letters {
			subscript, size := string(letter), 2+strings.IndexRune(e.loops, letter)%3
			if d := e.tapAlong(letter); i == 0 && d >= 0 {
				subscript, size = subscript+" + "+string(e.taps()[d]), size+1+strings.IndexRune(e.loops, e.taps()[d])%3
			}
			subscripts, shape = append(subscripts, subscript), append(shape, size)
		}
		elem := ir.Type(ir.F32)
		if u.zeroPoints || strings.HasSuffix(name, "unsigned") {
			elem = [...]ir.Type{ir.I8, ir.I8, ir.I32}[i]
		}
		formulas[i], types[i] = strings.Join(subscripts, ", "), ir.Tensor(elem, shape...).String()
	}
	inputs := fmt.Sprintf("%%x, %%y : %s, %s", types[0], types[1])
	if u.zeroPoints {
		inputs = fmt.Sprintf("%%x, %%y, %%x0, %%y0 : %s, %s, i32, i32", types[0], types[1])
	}
	return ir.OpDef{
		Name:    "linalg." + name,
		Doc:     fmt.Sprintf("%s: `%s`, in the element type of z.", summary, fmt.Sprintf(u.formula, formulas[0], formulas[1], formulas[2])),
		Example: fmt.Sprintf("%%r = linalg.%s ins(%s) outs(%%z : %s) -> %[3]s", name, inputs, types[2]),
	}
}

// over returns the kind of op that does the update over the given loops.
func (u update) over(loops func(structured) (loopNest, error)) kind {
	if !u.zeroPoints {
		return kind{inputs: 2, loops: loops, check: checkCast, payload: u.payload}
	}
	return kind{inputs: 4, payload: u.payload, loops: func(op structured) (loopNest, error) {
		nest, err := loops(op)
		if err == nil {
			scalar := affine.Projection(len(nest.iterators))
			nest.maps = slices.Insert(nest.maps, 2, scalar, scalar)
		}
		return nest, err
	}}
}

// fixed defines an op whose maps are just those of e.
func (e einsum) fixed(name, summary string, u update) *ir.OpDef {
	return defineNamed(e.describe(name, summary, u), u.over(func(structured) (loopNest, error) {
		return e.nest(e.ones(), e.ones()), nil
	}))
}

// sliding defines an op whose window takes strides and dilations.
func (e einsum) sliding(name, summary string, u update) *ir.OpDef {
	def := e.describe(name, summary, u)
	def.Doc += " The optional strides scale the output positions, and dilations the taps, which are in capitals."
	def.Properties = []string{stridesAttr, dilationsAttr}
	return defineNamed(def, u.over(func(op structured) (loopNest, error) {
		steps := func(name string) ([]int, error) {
			if op.Attr(name) == nil {
				return e.ones(), nil
			}
			return shapes.List(op.Op, name, len(e.taps()), 1)
		}
		strides, badStrides := steps(stridesAttr)
		dilations, badDilations := steps(dilationsAttr)
		if err := cmp.Or(badStrides, badDilations); err != nil {
			return loopNest{}, err
		}
		return e.nest(strides, dilations), nil
	}))
}
