package gpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// LaunchFunc runs a kernel. Its operands are the grid, the block, and the kernel's arguments.
type LaunchFunc struct{ *ir.Op }

// LaunchFuncOp defines gpu.launch_func.
var LaunchFuncOp = ir.Define[LaunchFunc](ir.OpDef{
	Name: "gpu.launch_func",
	Doc: "Runs a kernel, on the grid and block that the kernel was built for. What it reads of the workspace, an earlier " +
		"launch must have written. `convir.setup` marks a launch that reads only constant arguments.",
	Example:  "gpu.launch_func @kernels::@fill blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%y : memref<64xf32>)",
	Operands: ir.Variadic, Properties: []string{calleeAttr, signature.SegmentSizes}, Flags: []string{setupAttr},
})

const (
	calleeAttr  = "kernel"
	setupAttr   = "convir.setup"
	launchSizes = 6 // the operands before the arguments
)

// Launch runs f. Grid and block are index constants.
func Launch(b *ir.Builder, f Func, grid, block [3]*ir.Value, args ...*ir.Value) LaunchFunc {
	return LaunchFunc{b.Create(LaunchFuncOp, ir.State{
		Operands: slices.Concat(grid[:], block[:], args),
		Attrs: ir.Attrs{
			calleeAttr:             ir.Symbol(f.Parent().TextAttr(ir.SymbolName), f.Symbol()),
			signature.SegmentSizes: ir.DenseInts(ir.I32, launchSegments(len(args))...),
		},
	})}
}

func launchSegments(args int) []int { return []int{0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, args, 0} }

// Args returns the kernel's arguments.
func (l LaunchFunc) Args() []*ir.Value { return l.Operands()[launchSizes:] }

// MarkSetup declares that the launch reads only constant arguments, so that later calls may leave it out.
func (l LaunchFunc) MarkSetup() { l.SetAttr(setupAttr, ir.UnitAttr{}) }

// IsSetup reports whether MarkSetup was called.
func (l LaunchFunc) IsSetup() bool { return l.Attr(setupAttr) != nil }

// Kernel returns the kernel that is launched.
func (l LaunchFunc) Kernel(symbols *ir.Symbols) (Func, bool) {
	return ir.As[Func](symbols.Lookup(l.Op, l.Attr(calleeAttr).(ir.SymbolAttr)))
}

// Verify checks the form of the launch.
func (l LaunchFunc) Verify() error {
	if _, ok := l.Attr(calleeAttr).(ir.SymbolAttr); !ok {
		return errors.New("needs a symbol attribute 'kernel'")
	}
	if l.NumOperands() < launchSizes {
		return fmt.Errorf("needs %d sizes but has %d operand(s)", launchSizes, l.NumOperands())
	}
	for i, size := range l.Operands()[:launchSizes] {
		if size.Type() != ir.Index || ir.ConstantOf(size) == nil {
			return fmt.Errorf("operand #%d is a size, and must be a constant index", i)
		}
	}
	return signature.Segments(l.Op, launchSegments(len(l.Args()))...)
}

// VerifySymbols checks the launch against its kernel and against the launches before it.
func (l LaunchFunc) VerifySymbols(symbols *ir.Symbols) error {
	f, ok := l.Kernel(symbols)
	if !ok {
		return fmt.Errorf("%v does not name a kernel", l.Attr(calleeAttr))
	}
	if err := l.verifyAgainst(f); err != nil {
		return l.Errorf("%v", err).Notef(f.Loc, "the kernel is defined here")
	}
	return l.verifyMemory(f, symbols)
}

func (l LaunchFunc) verifyAgainst(f Func) error {
	var sizes [launchSizes]int
	for i := range sizes {
		sizes[i], _ = ir.AsInt(ir.ConstantOf(l.Operand(i)))
	}
	built, params := f.Config(), f.Params()
	switch grid, block := sizes[:3], sizes[3:]; {
	case [3]int(grid) != built.Grid:
		return fmt.Errorf("has a grid of %s but the kernel was built for %s", ir.FormatShape(grid), ir.FormatShape(built.Grid[:]))
	case [3]int(block) != built.Block:
		return fmt.Errorf("has blocks of %s but the kernel was built for %s", ir.FormatShape(block), ir.FormatShape(built.Block[:]))
	case len(l.Args()) != len(params):
		return fmt.Errorf("has %d argument(s) but the kernel takes %d", len(l.Args()), len(params))
	}
	for i, arg := range l.Args() {
		if arg.Type() != params[i].Type {
			return fmt.Errorf("argument #%d is %v but the kernel takes %v", i, arg.Type(), params[i].Type)
		}
	}
	return nil
}
