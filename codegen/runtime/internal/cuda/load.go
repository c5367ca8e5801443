package cuda

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/driver"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/lower/target"
)

const (
	jitErrorLog      = 5 // CU_JIT_ERROR_LOG_BUFFER
	jitErrorLogBytes = 6 // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
	maxDynamicShared = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
)

func (g *gpu) Image(program *runtime.Program) ([]byte, error) {
	t, err := target.Lookup(program.Arch)
	if _, ok := runsOn(t, g.capability); err != nil || !ok {
		return nil, program.WrongArch(bestArch(g.capability))
	}
	return slices.Concat(program.Code, []byte{0}), nil
}

// Load prefers ptxas, where there is one that the driver agrees with. Otherwise the driver compiles the PTX, and says what is wrong with it.
func (g *gpu) Load(image []byte) (driver.Handle, error) {
	if object, err := assemble(image[:len(image)-1], g.capability); err == nil {
		if module, err := g.load(object); err == nil {
			return module, nil
		}
	}
	return g.load(image)
}

func (g *gpu) load(image []byte) (driver.Handle, error) {
	log := make([]byte, 16<<10)
	options := [...]int32{jitErrorLog, jitErrorLogBytes}
	values := struct {
		log   *byte
		bytes uintptr
	}{&log[0], uintptr(len(log))}
	var module driver.Handle
	err := g.Call(g.loadModule, uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&image[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if text := strings.TrimSpace(native.Text(log)); err != nil && text != "" {
		err = fmt.Errorf("%w: %s", err, strings.ReplaceAll(text, "\n", "; ")) // one line, for a row of the tuner's log
	}
	return module, err
}

func (g *gpu) AllowShared(kernel driver.Handle, bytes int) error {
	if bytes == 0 {
		return nil
	}
	if err := g.Call(g.setKernelAttribute, kernel, maxDynamicShared, uintptr(bytes)); err != nil {
		return fmt.Errorf("cannot have %d bytes of shared memory: %w", bytes, err)
	}
	return nil
}
