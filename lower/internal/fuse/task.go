// Package fuse turns a function of linalg on tensors into tasks, each the work of one kernel.
//
// No tensor is stored unless it must be. A view or an elementwise op becomes a
// Formula that its readers evaluate in place, and whatever follows a reduction
// element for element joins that reduction's task as its epilogue.
package fuse

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Function is a function as a sequence of tasks.
type Function struct {
	Args, Results []*Buffer
	Tasks         []*Task
}

// Buffer is a flat array in device memory. One that is no argument, result or literal is a temporary.
type Buffer struct {
	Elem ir.Type
	Len  int
	// Literal holds the contents, if the program's text gives them.
	Literal *ir.DenseAttr
	// Constant says that the contents are the same in every call.
	Constant bool
}

// Bytes returns the size of the buffer.
func (b *Buffer) Bytes() int { return b.Len * ir.Bytes(b.Elem) }

// Task is a loop nest. For each point of its parallel loops it starts from
// Init, applies Step at each point of its reduced loops, and does the Stores.
// Dimension i of every index in it is loop i.
type Task struct {
	Loc        ir.Location
	Loops      []Loop
	Init, Step []Formula // one of each for each Carried slot
	Stores     []Store
	// Product is set when the reduction is a sum of products from zero, and worth tiling.
	Product *Product
	// InPlace moves the stores inside the reduced loops, for outputs that several points update.
	InPlace bool
	// PerfConfig is the plan that the op asked for.
	PerfConfig string
}

// Loop is one loop of a task.
type Loop struct {
	Size    int
	Reduced bool
}

// Store writes a value to a buffer, where its bounds hold.
type Store struct {
	Buffer *Buffer
	Offset affine.Expr
	Value  Formula
	Bounds []Bound
}

// Product is the term of a contraction. A and B have one type, which may be narrower than the sum's.
type Product struct {
	A, B Formula
	Sum  ir.Type // f32 or i32
	// Windows lists the pairs of loops that slide along one dimension of an operand.
	Windows []Window
}

// Window says that an operand is read at Stride*parallel + Dilation*reduced along one dimension.
type Window struct {
	Parallel, Reduced int // loops
	Stride, Dilation  int
}

// Point returns the task's own loops as an index.
func (t *Task) Point() []affine.Expr {
	point := make([]affine.Expr, len(t.Loops))
	for i, loop := range t.Loops {
		point[i] = affine.Loop(i, loop.Size)
	}
	return point
}

// Formulas returns all that the task computes.
func (t *Task) Formulas() []Formula {
	return slices.Concat(t.Init, t.Step, t.Epilogue())
}

// Epilogue returns the values that the task stores.
func (t *Task) Epilogue() []Formula {
	values := make([]Formula, len(t.Stores))
	for i, s := range t.Stores {
		values[i] = s.Value
	}
	return values
}

// Reads returns the buffers that the task reads.
func (t *Task) Reads() []*Buffer {
	var buffers []*Buffer
	for _, part := range Parts(t.Formulas()...) {
		var b *Buffer
		switch f := part.(type) {
		case Load:
			b = f.Buffer
		case Gather:
			b = f.Buffer
		}
		if b != nil && !slices.Contains(buffers, b) {
			buffers = append(buffers, b)
		}
	}
	return buffers
}

// Reindexed returns the same task over other loops, given each old loop as a function of the new.
// Windows keep their loop numbers.
func (t *Task) Reindexed(loops []Loop, old []affine.Expr) *Task {
	all := func(formulas []Formula) []Formula {
		moved := make([]Formula, len(formulas))
		for i, f := range formulas {
			moved[i] = Substitute(f, old)
		}
		return moved
	}
	moved := *t
	moved.Loops, moved.Init, moved.Step, moved.Stores = loops, all(t.Init), all(t.Step), nil
	for _, s := range t.Stores {
		store := Store{Buffer: s.Buffer, Offset: s.Offset.Substitute(old), Value: Substitute(s.Value, old)}
		for _, b := range s.Bounds {
			store.Bounds = append(store.Bounds, Bound{b.Index.Substitute(old), b.Size})
		}
		moved.Stores = append(moved.Stores, store)
	}
	if p := t.Product; p != nil {
		moved.Product = &Product{Substitute(p.A, old), Substitute(p.B, old), p.Sum, slices.Clone(p.Windows)}
	}
	return &moved
}

func parallelLoops(shape []int) []Loop {
	loops := make([]Loop, len(shape))
	for i, size := range shape {
		loops[i].Size = size
	}
	return loops
}

// pointOf returns the index of an array of that shape.
func pointOf(shape []int) []affine.Expr { return (&Task{Loops: parallelLoops(shape)}).Point() }
