package hip

import (
	"os"
	"path/filepath"
	"unsafe"

	"github.com/convir/convir/codegen/runtime/internal/driver"
	"github.com/convir/convir/codegen/runtime/internal/native"
)

// library is libamdhip64.
type library struct {
	driver.API
	version int32 // major*10^7 + minor*10^5 + patch

	init, deviceCount, getDevice, setDevice native.Func
	deviceName, deviceAttribute, properties native.Func
	loadModule, launch                      native.Func
}

// libraryPaths lists the newest release first. The bare name comes only with the development files.
func libraryPaths() []string {
	if path := os.Getenv("CONVIR_HIP_LIBRARY"); path != "" {
		return []string{path}
	}
	folders := []string{"", "/opt/rocm/lib"}
	if root := os.Getenv("ROCM_PATH"); root != "" {
		folders = append([]string{filepath.Join(root, "lib")}, folders...)
	}
	var paths []string
	for _, folder := range folders {
		for _, suffix := range []string{"", ".7", ".6", ".5"} {
			paths = append(paths, filepath.Join(folder, "libamdhip64.so"+suffix))
		}
	}
	return paths
}

// openLibrary loads the runtime, which stays loaded: it keeps threads of its own.
func openLibrary() (*library, error) {
	file, err := native.OpenFirst(libraryPaths()...)
	if err != nil {
		return nil, err
	}
	b := native.Binder{Library: file}
	version, errorName, errorText := b.Func("hipRuntimeGetVersion"), b.Func("hipGetErrorName"), b.Func("hipGetErrorString")
	l := &library{
		API: driver.API{
			Alloc:         b.Func("hipMalloc"),
			Free:          b.Func("hipFree"),
			MemoryInfo:    b.Func("hipMemGetInfo"),
			Write:         b.Func("hipMemcpyHtoDAsync"),
			Read:          b.Func("hipMemcpyDtoHAsync"),
			Fill:          b.Func("hipMemsetD8Async"),
			CreateStream:  b.Func("hipStreamCreateWithFlags"),
			WaitStream:    b.Func("hipStreamSynchronize"),
			DestroyStream: b.Func("hipStreamDestroy"),
			CreateEvent:   b.Func("hipEventCreateWithFlags"),
			RecordEvent:   b.Func("hipEventRecord"),
			WaitEvent:     b.Func("hipEventSynchronize"),
			DestroyEvent:  b.Func("hipEventDestroy"),
			Elapsed:       b.Func("hipEventElapsedTime"),
			GetKernel:     b.Func("hipModuleGetFunction"),
			Unload:        b.Func("hipModuleUnload"),
			Describe: func(status int32) (string, string) {
				return native.GoString(errorName.Call(uintptr(status))), native.GoString(errorText.Call(uintptr(status)))
			},
		},
		init:            b.Func("hipInit"),
		deviceCount:     b.Func("hipGetDeviceCount"),
		getDevice:       b.Func("hipGetDevice"),
		setDevice:       b.Func("hipSetDevice"),
		deviceName:      b.Func("hipDeviceGetName"),
		deviceAttribute: b.Func("hipDeviceGetAttribute"),
		properties:      b.Func(propertiesSince6, "hipGetDeviceProperties"),
		loadModule:      b.Func("hipModuleLoadData"),
		launch:          b.Func("hipModuleLaunchKernel"),
	}
	if b.Err != nil {
		return nil, b.Err
	}
	return l, l.Call(version, uintptr(unsafe.Pointer(&l.version)))
}

// ROCm 6 rearranged hipDeviceProp_t and gave the call that fills it a new symbol. The old symbol keeps the old layout.
const (
	propertiesSince6 = "hipGetDevicePropertiesR0600"
	propertiesRoom   = 8 << 10
)

// archNameOffset returns where gcnArchName lies in the properties.
func (l *library) archNameOffset() int {
	if l.properties.Name == propertiesSince6 {
		return 1160
	}
	return 396
}

// codeObjectVersion returns 5, or 4 for the releases before 5.6, which cannot read 5.
func (l *library) codeObjectVersion() int {
	if l.version < 5_06_00000 {
		return 4
	}
	return 5
}
