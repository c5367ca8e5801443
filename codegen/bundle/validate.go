package bundle

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

// Limits on a launch plan.
const (
	MaxPlanBytes = 16 << 20 // of JSON in a bundle
	MaxRank      = 64
	MaxElements  = 1 << 48 // in a tensor, logical or in memory
	MaxWorkspace = 1 << 48 // bytes
	MaxGrid      = 1<<31 - 1
	MaxBlocks    = 1 << 48 // in a whole grid
	MaxThreads   = 1024    // in a block
	MaxShared    = 1 << 30 // bytes; on the host, of scratch for each thread
)

func validate(program *runtime.Program) error {
	if err := validateName("architecture", program.Arch); err != nil {
		return err
	}
	seen := map[string]bool{}
	for i := range program.Functions {
		f := &program.Functions[i]
		if seen[f.Name] {
			return fmt.Errorf("two functions are named %q", f.Name)
		}
		seen[f.Name] = true
		if err := validateFunction(f); err != nil {
			return fmt.Errorf("function %q: %w", f.Name, err)
		}
	}
	return nil
}

// validateName refuses what JSON or a C string would change.
func validateName(of, name string) error {
	if name == "" || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return fmt.Errorf("the %s's name %q must be UTF-8, without NUL, and not empty", of, name)
	}
	return nil
}

func validateFunction(f *runtime.Function) error {
	if err := validateName("function", f.Name); err != nil {
		return err
	}
	if f.Workspace < 0 || f.Workspace > MaxWorkspace {
		return fmt.Errorf("the workspace has %d bytes, not 0 to %d", f.Workspace, MaxWorkspace)
	}
	for i := range f.NumBuffers() {
		if err := validateTensor(f.Buffer(i)); err != nil {
			return fmt.Errorf("buffer %d %w", i, err)
		}
	}
	for i, launch := range f.Launches {
		if err := validateLaunch(f, launch); err != nil {
			return fmt.Errorf("launch %d: %w", i, err)
		}
	}
	return nil
}

// validateTensor computes in floats, which do not overflow and are exact up to well past the limits.
func validateTensor(t runtime.Tensor) error {
	switch bits := ir.Bits(t.Elem); {
	case bits < 1 || bits > 64:
		return fmt.Errorf("has elements of %q, which is no scalar type", t.Elem)
	case len(t.Shape) > MaxRank:
		return fmt.Errorf("has rank %d, but the limit is %d", len(t.Shape), MaxRank)
	case len(t.Strides) != len(t.Shape):
		return fmt.Errorf("has %d strides for %d dimensions", len(t.Strides), len(t.Shape))
	case t.Len < 0 || t.Len > MaxElements:
		return fmt.Errorf("holds %d elements, not 0 to %d", t.Len, MaxElements)
	}
	count, last, empty := 1.0, 0.0, false
	for d, size := range t.Shape {
		if size < 0 || t.Strides[d] < 0 {
			return fmt.Errorf("has a negative size or stride in %v and %v", t.Shape, t.Strides)
		}
		count *= float64(max(size, 1))
		last += float64(size-1) * float64(t.Strides[d])
		empty = empty || size == 0
	}
	if count > MaxElements {
		return fmt.Errorf("has the shape %v, but the limit is %d elements", t.Shape, MaxElements)
	}
	if !empty && last >= float64(t.Len) {
		return fmt.Errorf("holds %d elements, but shape %v and strides %v reach element %.0f", t.Len, t.Shape, t.Strides, last)
	}
	return nil
}

func validateLaunch(f *runtime.Function, l runtime.Launch) error {
	if err := validateName("kernel", l.Kernel); err != nil {
		return err
	}
	switch {
	case !within(l.Grid, MaxGrid, MaxBlocks):
		return fmt.Errorf("the grid is %v, but each size must be 1 to %d and their product at most %d", l.Grid, MaxGrid, MaxBlocks)
	case !within(l.Block, MaxThreads, MaxThreads):
		return fmt.Errorf("the block is %v, but must have 1 to %d threads", l.Block, MaxThreads)
	case l.Shared < 0 || l.Shared > MaxShared:
		return fmt.Errorf("it asks for %d bytes of shared memory, not 0 to %d", l.Shared, MaxShared)
	}
	for i, arg := range l.Args {
		if err := validateArg(f, arg); err != nil {
			return fmt.Errorf("argument %d %w", i, err)
		}
	}
	return nil
}

func within(sizes [3]int, maxEach int, maxProduct float64) bool {
	product := 1.0
	for _, size := range sizes {
		if size < 1 || size > maxEach {
			return false
		}
		product *= float64(size)
	}
	return product <= maxProduct
}

func validateArg(f *runtime.Function, arg runtime.KernelArg) error {
	size := f.Workspace
	if arg.Buffer != runtime.InWorkspace {
		if arg.Buffer < 0 || arg.Buffer >= f.NumBuffers() {
			return fmt.Errorf("names buffer %d, but there are %d", arg.Buffer, f.NumBuffers())
		}
		size = f.Buffer(arg.Buffer).Bytes()
	}
	// Only an empty array can start at a buffer's end.
	if arg.Offset < 0 || arg.Offset > size {
		return fmt.Errorf("points to byte %d of a buffer of %d", arg.Offset, size)
	}
	if arg.Map == nil {
		return nil
	}
	if err := arg.Map.Check(); err != nil {
		return fmt.Errorf("is a tensor map that %w", err)
	}
	if span := arg.Map.Span(); span > float64(size-arg.Offset) {
		return fmt.Errorf("is a tensor map over %.0f bytes from byte %d of a buffer of %d", span, arg.Offset, size)
	}
	return nil
}
