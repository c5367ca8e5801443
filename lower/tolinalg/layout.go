package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
)

// read returns the logical tensor that a flat one holds under t's strides.
func read(b *ir.Builder, flat *ir.Value, t migraphx.Shaped) *ir.Value {
	shape, strides := t.Shape(), t.Strides()
	memory, dense := t.Memory()
	if !dense {
		nest, all, offset := strided(t)
		return nest.Generic(b, []linalg.Access{linalg.At(flat, offset)}, linalg.At(tensor.NewEmpty(b, t.Logical()), all), copyElement)
	}
	// Dimensions of stride 0 come last in memory, and take no room there.
	var stored, repeated []int
	for d := range shape {
		if strides[d] == 0 {
			repeated = append(repeated, d)
		} else {
			stored = append(stored, d)
		}
	}
	positions, sizes := make([]int, len(stored)), make([]int, len(stored))
	for i, d := range stored {
		positions[i], sizes[i] = slices.Index(memory.Order, d), shape[d]
	}
	x := transpose(b, tensor.Reshape(b, flat, memory.Shape[:len(stored)]...), positions)
	return broadcast(b, slice(b, x, tensor.Window{Sizes: sizes}), shape, repeated)
}

// write returns the flat tensor that holds x under t's strides. The gaps are undefined.
func (p Pass) write(b *ir.Builder, x *ir.Value, t migraphx.Shaped) (*ir.Value, error) {
	// A broadcast may be handed to a call, which takes each repeated element once.
	shape := t.Shape()
	for d, stride := range t.Strides() {
		if stride == 0 {
			shape[d] = 1
		}
	}
	x, t = slice(b, x, tensor.Window{Sizes: shape}), migraphx.Strided(t.Elem(), shape, t.Strides())
	if err := t.Writable(); err != nil {
		return nil, err
	}
	memory, dense := t.Memory()
	if !dense {
		nest, all, offset := strided(t)
		return nest.Generic(b, []linalg.Access{linalg.At(x, all)}, linalg.At(tensor.NewEmpty(b, t.Flat()), offset), copyElement), nil
	}
	if x = transpose(b, x, memory.Order); !slices.Equal(shapeOf(x), memory.Shape) {
		x = tensor.NewInsertSlice(b, x, empty(b, elemOf(x), memory.Shape), tensor.Window{})
		if p.RockHints {
			x.Op().SetAttr("rock.is_expand_strides", ir.UnitAttr{})
		}
	}
	return tensor.Reshape(b, x, t.Flat().Shape()...), nil
}

// strided returns loops over t's elements, with their subscripts in its logical tensor and in its flat one.
func strided(t migraphx.Shaped) (nest *linalg.Nest, logical, flat linalg.Subscripts) {
	nest = new(linalg.Nest)
	logical, flat = nest.Parallels(t.Rank()), make(linalg.Subscripts, 1)
	strides := t.Strides()
	for d, size := range t.Shape() {
		if size > 1 {
			flat[0] = flat[0].Add(logical[d].Mul(strides[d]))
		}
	}
	return nest, logical, flat
}

func copyElement(_ *ir.Builder, x []*ir.Value) *ir.Value { return x[0] }
