package kernels

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// spread is a small problem in which the images of one buffer lie so far apart that the last is past element 2^31.
// The gaps are never touched, so on the cpu they take no memory.
type spread struct {
	problem
	buffer          int // counts through the arguments, then the result
	images          int
	step, smallStep int // in bytes
}

// spreadOut moves the images of the first argument or of the result apart, if they lie one after the other.
func spreadOut(p problem, result bool) (spread, bool) {
	s := spread{problem: p}
	s.Module = ir.Module{Op: p.Module.Clone(nil)}
	f := fn.Func{Op: s.Module.Body().First()}
	v := f.Body().Arg(0)
	if result {
		s.buffer, v = len(p.Args), f.Body().Last().Operand(0)
	}
	t := migraphx.TypeOf(v)
	images, strides, size := t.Shape()[0], t.Strides(), ir.Bytes(t.Elem())
	if images < 2 || size > 2 || strides[0]*images != t.FlatLen() || slices.Max(strides) != strides[0] {
		return s, false
	}
	stride := affine.RoundUp(affine.CeilDiv(1<<31, images-1), strides[0])
	s.images, s.smallStep, s.step, strides[0] = images, strides[0]*size, stride*size, stride
	v.SetType(migraphx.Strided(t.Elem(), t.Shape(), strides))
	f.SetType(ir.Function(ir.TypesOf(f.Body().Args()), ir.TypesOf(f.Body().Last().Operands())))
	return s, true
}

// copy moves a buffer of the small problem to or from the device.
func (s spread) copy(buffer int, at runtime.Pointer, data []byte, move func(runtime.Pointer, []byte) error) (err error) {
	if buffer != s.buffer {
		return move(at, data)
	}
	for i := range s.images {
		err = errors.Join(err, move(at+runtime.Pointer(i*s.step), data[i*s.smallStep:][:s.smallStep]))
	}
	return err
}

func (s spread) check(ctx context.Context, d *device, plan string) (err error) {
	s.options.PerfConfig = plan
	kernel, err := build.Load(ctx, d.Device, s.Module, s.options)
	if err != nil {
		return err
	}
	defer kernel.Close()
	f, result := kernel.Function, poisoned(s.Outputs[0].FlatLen()*ir.Bytes(s.Outputs[0].Elem()))
	var buffers []runtime.Pointer
	for i, data := range append(slices.Clip(s.Args), result, poisoned(max(f.Workspace, 1))) {
		size := len(data)
		if i == s.buffer {
			size = f.Buffer(i).Bytes()
		}
		at, failure := d.Alloc(size)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, d.Free(at)) }()
		if err := s.copy(i, at, data, d.Write); err != nil {
			return err
		}
		buffers = append(buffers, at)
	}
	call := runtime.Call{Function: f, Buffers: buffers[:f.NumBuffers()], Workspace: buffers[f.NumBuffers()]}
	read := func(from runtime.Pointer, to []byte) error { return d.Read(to, from) }
	if err := errors.Join(kernel.Launch(ctx, call), d.Wait(0), s.copy(len(s.Args), buffers[len(s.Args)], result, read)); err != nil {
		return err
	}
	return s.Check([][]byte{result})
}

func TestOffsetsPast32Bits(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *device) {
		if d.Info().Simulated && !*large {
			t.Skip("the simulator fills all that it allocates, which here is gigabytes; -large runs it")
		}
		tried := map[string]int{}
		for i := range uint64(*problemCount) {
			p, err := draw(t.Context(), *firstSeed+i, false, d.Info())
			if err != nil {
				t.Fatal(err)
			}
			s, ok := spreadOut(p, i%3 == 0)
			if !ok {
				continue
			}
			if err := s.findPlans(t.Context()); err != nil {
				t.Fatal(err)
			}
			before := maps.Clone(tried)
			for _, plan := range s.plans {
				if name := family(plan); tried[name] == before[name] && tried[name] < (*pairCount+1)/2 {
					tried[name]++
					if err := s.check(t.Context(), d, plan); err != nil {
						t.Errorf("seed %d, with buffer %d spread out, under %s: %v", p.seed, s.buffer, plan, err)
					}
				}
			}
		}
		if t.Log(tried); len(tried) == 0 {
			t.Error("no problem could be spread out")
		}
	})
}
