package cuda

import (
	"cmp"
	"fmt"
	"structs"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/driver"
)

const (
	programmaticSerialization = 6 // CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
	streamNonBlocking         = 1 // CU_STREAM_NON_BLOCKING
	captureThreadLocal        = 1 // CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
)

// launchConfig is CUlaunchConfig.
type launchConfig struct {
	_             structs.HostLayout
	grid, block   [3]uint32
	shared        uint32
	stream        driver.Handle
	attributes    *launchAttribute
	numAttributes uint32
}

// launchAttribute is CUlaunchAttribute, whose value is a union of 64 bytes.
type launchAttribute struct {
	_     structs.HostLayout
	id    int32
	value [8]uint64
}

func (g *gpu) Launch(kernel driver.Handle, launch *runtime.Launch, call runtime.Call, stream driver.Handle) error {
	config := launchConfig{shared: uint32(launch.Shared), stream: stream}
	for d := range config.grid {
		config.grid[d], config.block[d] = uint32(launch.Grid[d]), uint32(launch.Block[d])
	}
	if launch.Overlaps && g.overlap {
		config.attributes, config.numAttributes = &launchAttribute{id: programmaticSerialization, value: [8]uint64{1}}, 1
	}
	// The driver copies each parameter, by the size that the kernel declares, before it returns.
	addresses := make([]runtime.Pointer, len(launch.Args))
	params := make([]unsafe.Pointer, len(launch.Args))
	for i, arg := range launch.Args {
		addresses[i] = call.Address(arg)
		params[i] = unsafe.Pointer(&addresses[i])
		if arg.Map != nil {
			encoded, err := g.encode(arg.Map, addresses[i])
			if err != nil {
				return fmt.Errorf("argument %d, the tensor map %+v at %#x: %w", i, *arg.Map, addresses[i], err)
			}
			params[i] = unsafe.Pointer(encoded)
		}
	}
	return g.Call(g.launch, uintptr(unsafe.Pointer(&config)), kernel, uintptr(unsafe.Pointer(unsafe.SliceData(params))), 0)
}

// Record makes one graph of the work, so that replaying it waits for nothing on the host.
func (g *gpu) Record(queue func(stream driver.Handle) error) (driver.Replay, error) {
	// A stream of its own keeps other goroutines' calls out of the graph.
	var stream, graph, instance driver.Handle
	if err := g.Call(g.CreateStream, uintptr(unsafe.Pointer(&stream)), streamNonBlocking); err != nil {
		return driver.Replay{}, err
	}
	err := g.Call(g.beginCapture, stream, captureThreadLocal)
	if err == nil {
		err = cmp.Or(queue(stream), g.Call(g.endCapture, stream, uintptr(unsafe.Pointer(&graph))))
	}
	err = cmp.Or(err, g.Call(g.DestroyStream, stream))
	if err == nil {
		err = g.Call(g.instantiate, uintptr(unsafe.Pointer(&instance)), graph, 0)
	}
	if graph != 0 {
		err = cmp.Or(err, g.Call(g.destroyGraph, graph))
	}
	return driver.Replay{
		Queue: func(stream driver.Handle) error { return g.Call(g.launchGraph, instance, stream) },
		Close: func() error { return g.Call(g.destroyInstance, instance) },
	}, err
}
