package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// Module holds kernels and the constants that they read.
type Module struct{ *ir.Op }

// ModuleOp defines gpu.module.
var ModuleOp = ir.Define[Module](ir.OpDef{
	Name:       "gpu.module",
	Doc:        "Holds kernels and the constants that they read.",
	Example:    "gpu.module @kernels {\n}",
	Traits:     ir.Isolated | ir.SymbolTable | ir.NoTerminator | ir.SingleBlock,
	Regions:    1,
	Properties: []string{ir.SymbolName},
})

// NewModule adds an empty gpu.module.
func NewModule(b *ir.Builder, name string) Module {
	return Module{b.Create(ModuleOp, ir.State{
		Attrs:   ir.Attrs{ir.SymbolName: ir.StringAttr(name)},
		Regions: []*ir.Region{ir.NewRegion(ir.NewBlock())},
	})}
}

// Verify checks that the module has a name and a body.
func (m Module) Verify() error {
	if _, ok := m.Attr(ir.SymbolName).(ir.StringAttr); !ok {
		return fmt.Errorf("needs a string attribute '%s'", ir.SymbolName)
	}
	return ir.Module(m).Verify()
}

// Func is a kernel.
type Func struct{ *ir.Op }

// FuncOp defines gpu.func.
var FuncOp = ir.Define[Func](ir.OpDef{
	Name: "gpu.func",
	Doc: "A kernel. It records the grid and block that it was built for, and marks with `convir.writes` the arguments " +
		"that it writes. Inside it, `index` is a signed integer of `convir.index_bits`.",
	Example: "gpu.func @fill(%y: memref<64xf32> {convir.writes}) kernel\n" +
		"    attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {\n  gpu.return\n}",
	Traits:     ir.Isolated | ir.SingleBlock,
	Regions:    1,
	Properties: []string{fn.ArgAttrsAttr, fn.TypeAttr, knownBlock, knownGrid},
	Flags:      []string{kernelAttr},
})

const (
	knownBlock    = "known_block_size"
	knownGrid     = "known_grid_size"
	kernelAttr    = "gpu.kernel"
	attributions  = "workgroup_attributions"
	writesAttr    = "convir.writes"
	planAttr      = "convir.plan"
	indexBits     = "convir.index_bits"
	blocksPerUnit = "convir.blocks_per_unit"
)

// Param is one parameter of a kernel.
type Param struct {
	Type   ir.Type
	Writes bool
}

// Config is what a kernel was built for.
type Config struct {
	Grid, Block [3]int
	Plan        string
	IndexBits   int // 32 or 64; 0 means 64
	// BlocksPerUnit is how many blocks must fit on one compute unit at once, which caps their registers; 0 for no demand.
	BlocksPerUnit int
}

// NewFunc adds a kernel with an empty body, which the caller ends with Return.
func NewFunc(b *ir.Builder, name string, params []Param, c Config) Func {
	types, marks := make([]ir.Type, len(params)), make([]ir.Attr, len(params))
	for i, p := range params {
		types[i], marks[i] = p.Type, ir.Dict(ir.Attrs{writesAttr: signature.Flag(p.Writes)})
	}
	attrs := ir.Attrs{
		ir.SymbolName: ir.StringAttr(name), kernelAttr: ir.UnitAttr{}, attributions: ir.Int(ir.I64, 0),
		fn.TypeAttr: ir.TypeAttr{Type: ir.Function(types, nil)},
	}
	if slices.ContainsFunc(params, func(p Param) bool { return p.Writes }) {
		attrs[fn.ArgAttrsAttr] = ir.Array(marks...)
	}
	f := Func{b.Create(FuncOp, ir.State{Attrs: attrs, Regions: []*ir.Region{ir.NewRegion(ir.NewBlock(types...))}})}
	f.SetConfig(c)
	return f
}

// SetConfig records what the kernel was built for.
func (f Func) SetConfig(c Config) {
	attrs := f.Attrs.Attrs()
	attrs[knownGrid], attrs[knownBlock] = ir.DenseInts(ir.I32, c.Grid[:]...), ir.DenseInts(ir.I32, c.Block[:]...)
	attrs[indexBits] = ir.Int(ir.I64, cmp.Or(c.IndexBits, 64))
	attrs[planAttr], attrs[blocksPerUnit] = nil, nil
	if c.Plan != "" {
		attrs[planAttr] = ir.StringAttr(c.Plan)
	}
	if c.BlocksPerUnit > 0 {
		attrs[blocksPerUnit] = ir.Int(ir.I64, c.BlocksPerUnit)
	}
	f.Attrs = ir.Dict(attrs)
}

// Config returns what the kernel was built for.
func (f Func) Config() Config {
	return Config{
		Grid: [3]int(f.IntsAttr(knownGrid)), Block: [3]int(f.IntsAttr(knownBlock)),
		Plan: f.TextAttr(planAttr), IndexBits: cmp.Or(f.IntAttr(indexBits), 64), BlocksPerUnit: f.IntAttr(blocksPerUnit),
	}
}

// Symbol returns the kernel's name.
func (f Func) Symbol() string { return f.TextAttr(ir.SymbolName) }

// Params returns the parameters. Their values are the first arguments of the body.
func (f Func) Params() []Param {
	var params []Param
	for i, t := range fn.Func(f).Type().Inputs() {
		params = append(params, Param{t, fn.Func(f).ArgAttrs(i).Get(writesAttr) != nil})
	}
	return params
}

// Shared returns the kernel's workgroup memory, or nil if it has none.
func (f Func) Shared() *ir.Value {
	if f.IntAttr(attributions) == 0 {
		return nil
	}
	return f.Body().Arg(f.Body().NumArgs() - 1)
}

// SharedBytes returns the size of the workgroup memory.
func (f Func) SharedBytes() int {
	if f.Shared() == nil {
		return 0
	}
	return bytesOf(f.Shared().Type().(ir.MemRefType))
}

// SetSharedBytes gives the kernel workgroup memory, or resizes what it has, and returns it as a memref of i8.
func (f Func) SetSharedBytes(bytes int) *ir.Value {
	if f.Shared() == nil {
		f.SetAttr(attributions, ir.Int(ir.I64, 1))
		f.Body().AddArg(nil)
	}
	f.Shared().SetType(Shared(ir.I8, bytes))
	return f.Shared()
}

func bytesOf(t ir.MemRefType) int { return t.Len() * ir.Bytes(t.Elem()) }

// Verify checks the signature and the record of what the kernel was built for.
func (f Func) Verify() error {
	if _, ok := ir.As[Module](f.Parent()); !ok {
		return errors.New("must stand in a 'gpu.module'")
	}
	if f.Attr(kernelAttr) == nil {
		return errors.New("must be a kernel")
	}
	return cmp.Or(fn.Func(f).VerifySignature(), f.verifyBody(), f.verifyConfig())
}

func (f Func) verifyBody() error {
	t, shared := fn.Func(f).Type(), f.IntAttr(attributions)
	switch {
	case len(t.Results()) > 0 || f.Body() == nil:
		return errors.New("needs a body, and can have no results")
	case f.Attr(attributions) != nil && f.Attr(attributions) != ir.Int(ir.I64, shared):
		return fmt.Errorf("needs '%s' to be an i64 but has %v", attributions, f.Attr(attributions))
	case shared < 0 || shared > 1:
		return fmt.Errorf("has %d workgroup attributions but may have one", shared)
	case f.Body().NumArgs() != len(t.Inputs())+shared:
		return fmt.Errorf("has a body with %d argument(s), but %d parameter(s) and %d workgroup attribution(s)", f.Body().NumArgs(), len(t.Inputs()), shared)
	case shared == 0:
		return nil
	}
	if wanted := signature.Shared(f.Shared().Type()); wanted != "" {
		return fmt.Errorf("workgroup attribution must be %s, but is %v", wanted, f.Shared().Type())
	}
	return nil
}

func (f Func) verifyConfig() error {
	const mostBlocksPerUnit = 64
	for _, name := range []string{knownGrid, knownBlock} {
		if sizes := f.IntsAttr(name); len(sizes) != 3 || slices.Min(sizes) < 1 || slices.Max(sizes) > math.MaxInt32 {
			return fmt.Errorf("needs '%s' with three sizes from 1 to %d, but has %v", name, math.MaxInt32, sizes)
		}
	}
	if f.Attr(indexBits) != nil {
		if err := signature.OneOf(f.Op, indexBits, 32, 64); err != nil {
			return err
		}
	}
	if f.Attr(blocksPerUnit) != nil {
		return signature.Range(f.Op, blocksPerUnit, 1, mostBlocksPerUnit, 1)
	}
	return nil
}

// ReturnOp defines gpu.return.
var ReturnOp = bareForm.Define(ir.OpDef{Name: "gpu.return", Doc: "Ends a kernel.", Example: "gpu.return", Traits: ir.Terminator}, func(op *ir.Op) error {
	if _, ok := ir.As[Func](op.Parent()); !ok {
		return errors.New("must end a 'gpu.func'")
	}
	return nil
})
