package cuda

import (
	"fmt"
	"os"
	"unsafe"

	"github.com/convir/convir/codegen/runtime/internal/driver"
	"github.com/convir/convir/codegen/runtime/internal/native"
)

// oldestDriver, in cuDriverGetVersion's numbering, is the first that reads the PTX 8.4 that convir emits.
const oldestDriver = 12040

// library is libcuda. Names with _v2 are those that cuda.h substitutes by macro.
type library struct {
	driver.API
	version int32

	init, deviceCount, device, deviceName, deviceAttribute native.Func
	retainContext, releaseContext, pushContext, popContext native.Func
	loadModule, setKernelAttribute, launch                 native.Func
	encodeTiled, encodeIm2col                              native.Func
	beginCapture, endCapture, destroyGraph                 native.Func
	instantiate, launchGraph, destroyInstance              native.Func
}

func libraryPaths() []string {
	if path := os.Getenv("CONVIR_CUDA_LIBRARY"); path != "" {
		return []string{path}
	}
	// Containers and WSL mount the driver where the loader may not look.
	return []string{"libcuda.so.1", "/usr/local/nvidia/lib64/libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"}
}

// openLibrary loads the driver, which stays loaded: it keeps threads of its own.
func openLibrary() (*library, error) {
	file, err := native.OpenFirst(libraryPaths()...)
	if err != nil {
		return nil, err
	}
	b := native.Binder{Library: file}
	version, errorName, errorText := b.Func("cuDriverGetVersion"), b.Func("cuGetErrorName"), b.Func("cuGetErrorString")
	if b.Err != nil {
		return nil, b.Err
	}
	l := bind(&b)
	l.Describe = func(status int32) (string, string) {
		var name, text uintptr
		errorName.Call(uintptr(status), uintptr(unsafe.Pointer(&name)))
		errorText.Call(uintptr(status), uintptr(unsafe.Pointer(&text)))
		return native.GoString(name), native.GoString(text)
	}
	if err := l.Call(version, uintptr(unsafe.Pointer(&l.version))); err != nil {
		return nil, err
	}
	if l.version < oldestDriver {
		return nil, fmt.Errorf("the driver is for CUDA %d.%d", l.version/1000, l.version%1000/10)
	}
	if b.Err != nil {
		return nil, b.Err
	}
	return l, l.Call(l.init, 0)
}

func bind(b *native.Binder) *library {
	return &library{
		API: driver.API{
			Alloc:         b.Func("cuMemAlloc_v2"),
			Free:          b.Func("cuMemFree_v2"),
			MemoryInfo:    b.Func("cuMemGetInfo_v2"),
			Write:         b.Func("cuMemcpyHtoDAsync_v2"),
			Read:          b.Func("cuMemcpyDtoHAsync_v2"),
			Fill:          b.Func("cuMemsetD8Async"),
			CreateStream:  b.Func("cuStreamCreate"),
			WaitStream:    b.Func("cuStreamSynchronize"),
			DestroyStream: b.Func("cuStreamDestroy_v2"),
			CreateEvent:   b.Func("cuEventCreate"),
			RecordEvent:   b.Func("cuEventRecord"),
			WaitEvent:     b.Func("cuEventSynchronize"),
			DestroyEvent:  b.Func("cuEventDestroy_v2"),
			Elapsed:       b.Func("cuEventElapsedTime_v2", "cuEventElapsedTime"),
			GetKernel:     b.Func("cuModuleGetFunction"),
			Unload:        b.Func("cuModuleUnload"),
		},
		init:               b.Func("cuInit"),
		deviceCount:        b.Func("cuDeviceGetCount"),
		device:             b.Func("cuDeviceGet"),
		deviceName:         b.Func("cuDeviceGetName"),
		deviceAttribute:    b.Func("cuDeviceGetAttribute"),
		retainContext:      b.Func("cuDevicePrimaryCtxRetain"),
		releaseContext:     b.Func("cuDevicePrimaryCtxRelease_v2"),
		pushContext:        b.Func("cuCtxPushCurrent_v2"),
		popContext:         b.Func("cuCtxPopCurrent_v2"),
		loadModule:         b.Func("cuModuleLoadDataEx"),
		setKernelAttribute: b.Func("cuFuncSetAttribute"),
		launch:             b.Func("cuLaunchKernelEx"),
		encodeTiled:        b.Func("cuTensorMapEncodeTiled"),
		encodeIm2col:       b.Func("cuTensorMapEncodeIm2col"),
		beginCapture:       b.Func("cuStreamBeginCapture_v2"),
		endCapture:         b.Func("cuStreamEndCapture"),
		destroyGraph:       b.Func("cuGraphDestroy"),
		instantiate:        b.Func("cuGraphInstantiateWithFlags"),
		launchGraph:        b.Func("cuGraphLaunch"),
		destroyInstance:    b.Func("cuGraphExecDestroy"),
	}
}
