package gpu

import (
	"fmt"

	"github.com/convir/convir/ir"
)

// Descriptor is an op whose result stands for a memref in a launch, as a tensor map does.
type Descriptor interface {
	ir.View
	Described() *ir.Value
}

// Span is a range of bytes in a host function's argument or in its workspace.
type Span struct {
	Buffer        *ir.Value
	Offset, Bytes int
}

// SpanOf returns the bytes that a launch's argument covers. It fails unless they are known and lie inside their buffer.
func SpanOf(arg *ir.Value) (Span, error) {
	if d, ok := ir.As[Descriptor](arg.Op()); ok {
		arg = d.Described()
	}
	t, ok := arg.Type().(ir.MemRefType)
	if !ok || t.Layout != nil || t.Len() < 0 {
		return Span{}, fmt.Errorf("%v is neither a static memref with the identity layout nor a tensor map", arg.Type())
	}
	op := arg.Op()
	if op == nil || op.Name() != "memref.view" {
		return Span{arg, 0, bytesOf(t)}, nil
	}
	whole, err := SpanOf(op.Operand(0))
	if err != nil {
		return Span{}, err
	}
	offset, ok := ir.AsInt(ir.ConstantOf(op.Operand(1)))
	if !ok {
		return Span{}, fmt.Errorf("the view %v has no constant offset", t)
	}
	if offset < 0 || bytesOf(t) > whole.Bytes-offset {
		return Span{}, fmt.Errorf("a view of %d bytes at offset %d leaves its buffer of %d", bytesOf(t), offset, whole.Bytes)
	}
	return Span{whole.Buffer, whole.Offset + offset, bytesOf(t)}, nil
}

// InWorkspace reports whether the span lies in memory that the host function allocates.
func (s Span) InWorkspace() bool {
	return s.Buffer.Op() != nil && s.Buffer.Op().Name() == "memref.alloc"
}

func (s Span) overlaps(t Span) bool {
	return s.Buffer == t.Buffer && s.Offset < t.Offset+t.Bytes && t.Offset < s.Offset+s.Bytes
}

func (s Span) String() string { return fmt.Sprintf("bytes %d to %d", s.Offset, s.Offset+s.Bytes) }

// verifyWorkspace checks that each temporary which the launch reads was written, and not since reused for another.
func (l LaunchFunc) verifyWorkspace(f Func, symbols *ir.Symbols) error {
	for i, param := range f.Params() {
		span, err := SpanOf(l.Args()[i])
		if err != nil {
			return fmt.Errorf("argument #%d: %w", i, err)
		}
		if param.Writes || !span.InWorkspace() || span.Bytes == 0 {
			continue
		}
		writer, written := l.lastWrite(span, symbols)
		if writer == nil {
			return fmt.Errorf("argument #%d reads %v of the workspace, which no earlier launch wrote", i, span)
		}
		if written != span {
			return l.Errorf("argument #%d reads %v of the workspace, but the last write there was to %v", i, span, written).
				Notef(writer.Loc, "written here")
		}
	}
	return nil
}

// lastWrite returns the nearest earlier launch that writes into span, and what it writes.
func (l LaunchFunc) lastWrite(span Span, symbols *ir.Symbols) (*ir.Op, Span) {
	for op := l.Prev(); op != nil; op = op.Prev() {
		earlier, ok := ir.As[LaunchFunc](op)
		if !ok {
			continue
		}
		f, _ := earlier.Kernel(symbols) // launches are verified in order
		for i, param := range f.Params() {
			if written, _ := SpanOf(earlier.Args()[i]); param.Writes && written.overlaps(span) {
				return op, written
			}
		}
	}
	return nil, Span{}
}
