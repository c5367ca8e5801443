package interp

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

// transfer moves values between a call's buffers and the interpreter.
type transfer struct {
	ctx     context.Context
	call    runtime.Call
	threads int
}

// placement is a value's elements, in row-major order, within a buffer.
type placement struct {
	elem  ir.Type
	len   int
	bytes []byte
	at    func(i int) int
}

// place lays a value of type typ over a buffer. A value of the tensor's logical
// shape goes by its strides; one that is as long as the buffer is the buffer itself.
func (t transfer) place(buffer int, typ ir.Type) (placement, error) {
	tensor, shape := t.call.Function.Buffer(buffer), ir.ShapeOf(typ)
	p := placement{elem: ir.ElemOf(typ), len: affine.Product(shape), bytes: native.Bytes(uintptr(t.call.Buffers[buffer]), tensor.Bytes())}
	_, isTensor := typ.(ir.TensorType)
	memref, isMemRef := typ.(ir.MemRefType)
	flat := (isTensor || isMemRef && memref.Layout == nil) && len(shape) == 1
	switch logical := slices.Equal(shape, tensor.Shape); {
	case ir.Bits(p.elem) == 0 || ir.Bytes(p.elem) != ir.Bytes(tensor.Elem):
	case logical && (!flat || p.len != tensor.Len):
		p.at = func(i int) int { return eval.Offset(i, tensor.Shape, tensor.Strides) }
	case p.len == tensor.Len:
		p.at = func(i int) int { return i }
	}
	if p.at == nil {
		return p, fmt.Errorf("buffer %d holds %d elements of %v, which is no %v", buffer, tensor.Len, tensor.Elem, typ)
	}
	return p, nil
}

func (t transfer) read(buffer int, typ ir.Type) (eval.Value, error) {
	p, err := t.place(buffer, typ)
	if err != nil {
		return eval.Value{}, err
	}
	// Decoding once is much faster than at each of a convolution's many reads.
	values, err := eval.Allocate(p.len)
	if err != nil {
		return eval.Value{}, err
	}
	if err := t.each(p.len, func(i int) { values[i] = ir.Load(p.elem, p.bytes, p.at(i)) }); err != nil {
		return eval.Value{}, err
	}
	switch typ := typ.(type) {
	case ir.MemRefType:
		return eval.Value{Buffer: &eval.Buffer{Elem: p.elem, Shape: typ.Shape(), Strides: eval.RowMajor(typ.Shape()), Data: values}}, nil
	case ir.Shaped:
		return eval.Value{Tensor: eval.Stored(typ, values)}, nil
	}
	return eval.Value{Scalar: values[0]}, nil
}

// write rounds each element to its type. This is where a lazy tensor is computed.
func (t transfer) write(buffer int, typ ir.Type, value eval.Value) error {
	p, err := t.place(buffer, typ)
	if err != nil {
		return err
	}
	element := func(int) ir.Scalar { return value.Scalar }
	if value.Tensor != nil {
		element = value.Tensor.At
	} else if b := value.Buffer; b != nil {
		element = func(i int) ir.Scalar { return b.Data[b.Offset+eval.Offset(i, b.Shape, b.Strides)] }
	}
	return t.each(p.len, func(i int) { ir.Store(p.elem, p.bytes, p.at(i), element(i)) })
}

// each calls visit for 0 to n-1 on all threads.
func (t transfer) each(n int, visit func(i int)) error {
	const chunk = 64
	var next atomic.Int64
	var threads sync.WaitGroup
	for range min(t.threads, (n+chunk-1)/chunk) {
		threads.Go(func() {
			for t.ctx.Err() == nil {
				end := int(next.Add(chunk))
				for i := end - chunk; i < min(end, n); i++ {
					visit(i)
				}
				if end >= n {
					return
				}
			}
		})
	}
	threads.Wait()
	return t.ctx.Err()
}
