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

// SpanOf returns the bytes that a launch's argument covers. It fails unless they are known.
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

// access is what a launch does with one of its arguments.
type access struct {
	Span
	Param
}

func (a access) isPointer() bool {
	_, ok := a.Type.(ir.MemRefType)
	return ok
}

// accesses returns one for each argument. The launch must agree with its kernel.
func (l LaunchFunc) accesses(f Func) ([]access, error) {
	var all []access
	for i, param := range f.Params() {
		span, err := SpanOf(l.Args()[i])
		if err != nil {
			return nil, fmt.Errorf("argument #%d: %w", i, err)
		}
		all = append(all, access{span, param})
	}
	return all, nil
}

// verifyMemory checks that no pointer aliases one that is written, and that each temporary which
// the launch reads was written, and not since reused for another.
func (l LaunchFunc) verifyMemory(f Func, symbols *ir.Symbols) error {
	accesses, err := l.accesses(f)
	for i, a := range accesses {
		for j, other := range accesses {
			if i != j && a.Writes && a.isPointer() && other.isPointer() && a.overlaps(other.Span) {
				return fmt.Errorf("argument #%d is written, so it must not overlap argument #%d", i, j)
			}
		}
		if !a.Writes && a.InWorkspace() && a.Bytes > 0 {
			if err := l.verifyRead(i, a.Span, symbols); err != nil {
				return err
			}
		}
	}
	return err
}

func (l LaunchFunc) verifyRead(arg int, span Span, symbols *ir.Symbols) error {
	writer, written := firstWrite(l.Prev(), (*ir.Op).Prev, span, symbols)
	switch {
	case writer.Op == nil:
		return fmt.Errorf("argument #%d reads %v of the workspace, which no earlier launch wrote", arg, span)
	case written != span:
		return l.Errorf("argument #%d reads %v of the workspace, but the last write there was to %v", arg, span, written).Notef(writer.Loc, "written here")
	case !writer.IsSetup() || l.IsSetup():
		return nil
	}
	// Later calls leave the writer out, so no other launch may ever write there.
	for from := l.Block().First(); ; from = writer.Next() {
		if writer, _ = firstWrite(from, (*ir.Op).Next, span, symbols); writer.Op == nil {
			return nil
		} else if !writer.IsSetup() {
			return l.Errorf("argument #%d reads %v of the workspace, which are set up once, but every call writes there", arg, span).
				Notef(writer.Loc, "written here")
		}
	}
}

// firstWrite steps through ops to the first launch that writes into span, and returns it with what it writes.
func firstWrite(from *ir.Op, step func(*ir.Op) *ir.Op, span Span, symbols *ir.Symbols) (LaunchFunc, Span) {
	for op := from; op != nil; op = step(op) {
		launch, ok := ir.As[LaunchFunc](op)
		if !ok {
			continue
		}
		// A launch that is at fault itself is reported in its turn.
		if f, ok := launch.Kernel(symbols); ok && len(f.Params()) == len(launch.Args()) {
			accesses, _ := launch.accesses(f)
			for _, a := range accesses {
				if a.Writes && a.overlaps(span) {
					return launch, a.Span
				}
			}
		}
	}
	return LaunchFunc{}, Span{}
}
