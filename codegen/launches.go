package codegen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/codegen/internal/llvm"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
	"github.com/convir/convir/lower/target"
)

func (s stage) functions() ([]runtime.Function, error) {
	var symbols ir.Symbols
	functions := make([]runtime.Function, len(s.hosts))
	for i, host := range s.hosts {
		f := &functions[i]
		if err := readSignature(f, host); err != nil {
			return nil, host.Locate(err)
		}
		for op := range host.Body().Ops() {
			if err := s.readHostOp(f, op, &symbols); err != nil {
				return nil, op.Locate(err)
			}
		}
	}
	return functions, nil
}

func readSignature(f *runtime.Function, host fn.Func) error {
	f.Name = host.SymbolName()
	if len(host.Type().Results()) > 0 {
		return fmt.Errorf("returns values, but at the gpu stage results are arguments marked '%s'", gpu.ResultAttr)
	}
	for i, arg := range host.Body().Args() {
		t, ok := arg.Type().(ir.MemRefType)
		if !ok || t.Layout != nil || t.Space != nil || slices.Contains(t.Shape(), ir.Dynamic) {
			return fmt.Errorf("argument #%d is %v, but must be a static memref with the identity layout", i, arg.Type())
		}
		switch isResult := host.ArgAttrs(i).Get(gpu.ResultAttr) != nil; {
		case isResult:
			f.Results = append(f.Results, rowMajor(t))
		case len(f.Results) > 0:
			return fmt.Errorf("argument #%d follows a result", i)
		default:
			f.Args = append(f.Args, rowMajor(t))
		}
	}
	return nil
}

func rowMajor(t ir.MemRefType) runtime.Tensor {
	return runtime.Tensor{Elem: t.Elem(), Shape: t.Shape(), Strides: eval.RowMajor(t.Shape()), Len: affine.Product(t.Shape())}
}

func (s stage) readHostOp(f *runtime.Function, op *ir.Op, symbols *ir.Symbols) error {
	switch op.Def() {
	case arith.ConstantOp, memref.ViewOp, memref.DeallocOp, convir.TensorMapOp, fn.ReturnOp:
		return nil
	case memref.AllocOp:
		if f.Workspace > 0 {
			return errors.New("is the function's second allocation, but there is one workspace")
		}
		whole, err := gpu.SpanOf(op.Result(0))
		f.Workspace = whole.Bytes
		return err
	case gpu.LaunchFuncOp:
		launch, err := s.readLaunch(gpu.LaunchFunc{Op: op}, symbols)
		f.Launches = append(f.Launches, launch)
		return err
	}
	return errors.New("cannot be part of a host function at the gpu stage")
}

func (s stage) readLaunch(op gpu.LaunchFunc, symbols *ir.Symbols) (runtime.Launch, error) {
	kernel, _ := op.Kernel(symbols)
	config := kernel.Config()
	launch := runtime.Launch{
		Kernel: s.symbols[kernel.Op], Grid: config.Grid, Block: config.Block, Plan: config.Plan,
		Overlaps: llvm.Uses(kernel, convir.GridWaitOp), Setup: op.IsSetup(),
	}
	if s.target.Vendor != target.AMD { // a code object states its own LDS
		launch.Shared = kernel.SharedBytes()
	}
	for i, v := range op.Args() {
		span, _ := gpu.SpanOf(v)
		arg := runtime.KernelArg{Buffer: span.Buffer.Index(), Offset: span.Offset}
		if span.InWorkspace() {
			arg.Buffer = runtime.InWorkspace
		}
		if tensorMap, ok := ir.As[convir.TensorMap](v.Op()); ok {
			l := tensorMap.Layout()
			arg.Offset += l.Offset
			arg.Map = &runtime.TensorMap{
				ElemBytes: ir.Bytes(ir.ElemOf(tensorMap.Described().Type())),
				Dims:      l.Dims, Strides: l.Strides, Steps: l.Steps, Swizzle: l.Swizzle, Box: l.Box, Lower: l.Lower, Upper: l.Upper,
			}
		}
		if arg.Offset%runtime.BufferAlignment != 0 {
			return launch, fmt.Errorf("argument #%d lies at byte %d of its buffer, which is no multiple of %d", i, arg.Offset, runtime.BufferAlignment)
		}
		launch.Args = append(launch.Args, arg)
	}
	return launch, nil
}
