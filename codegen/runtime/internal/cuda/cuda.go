// Package cuda runs PTX on NVIDIA GPUs, through the driver's own library and
// in its primary context, so pointers and streams of the CUDA runtime API serve.
package cuda

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/driver"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/lower/target"
)

// Values of CUdevice_attribute.
const (
	attributeUnits = 16
	attributeMajor = 75
	attributeMinor = 76
)

// gpu is the [driver.Vendor].
type gpu struct {
	*library
	id         int32
	context    driver.Handle
	capability int // 90 for 9.0
	overlap    bool
}

// Count returns the number of GPUs. If there are none, the error is a [runtime.UnavailableError].
func Count() (int, error) {
	_, count, err := find("cuda")
	return count, err
}

func find(name string) (*library, int, error) {
	var count int32
	l, err := openLibrary()
	if err == nil {
		err = l.Call(l.deviceCount, uintptr(unsafe.Pointer(&count)))
	}
	switch {
	case driver.IsNoDevice(err), err == nil && count == 0:
		return nil, 0, &runtime.UnavailableError{Device: name, Reason: "the driver finds no GPU", Remedy: "check nvidia-smi and CUDA_VISIBLE_DEVICES"}
	case err != nil:
		return nil, 0, &runtime.UnavailableError{Device: name, Reason: err.Error(), Remedy: "install NVIDIA's Linux driver, release 550 (CUDA 12.4) or later"}
	}
	return l, int(count), nil
}

// Open returns the GPU of that number.
func Open(ordinal int) (runtime.Device, error) {
	info := runtime.Info{Name: fmt.Sprintf("cuda:%d", ordinal)}
	l, count, err := find(info.Name)
	if err != nil {
		return nil, err
	}
	if err := driver.CheckOrdinal("cuda", ordinal, count); err != nil {
		return nil, err
	}
	g := &gpu{library: l, overlap: os.Getenv("CONVIR_NO_OVERLAP") != "1"}
	if err := g.identify(ordinal, &info); err != nil {
		return nil, &runtime.UnavailableError{Device: info.Name, Reason: err.Error()}
	}
	if err := l.Call(l.retainContext, uintptr(unsafe.Pointer(&g.context)), uintptr(g.id)); err != nil {
		return nil, fmt.Errorf("%s: %w", info.Name, err)
	}
	return driver.Open(&l.API, g, info)
}

func (g *gpu) identify(ordinal int, info *runtime.Info) error {
	if err := g.Call(g.device, uintptr(unsafe.Pointer(&g.id)), uintptr(ordinal)); err != nil {
		return err
	}
	var units, major, minor int32
	name := make([]byte, 256)
	if err := errors.Join(
		g.Call(g.deviceName, uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)), uintptr(g.id)),
		g.Call(g.deviceAttribute, uintptr(unsafe.Pointer(&units)), attributeUnits, uintptr(g.id)),
		g.Call(g.deviceAttribute, uintptr(unsafe.Pointer(&major)), attributeMajor, uintptr(g.id)),
		g.Call(g.deviceAttribute, uintptr(unsafe.Pointer(&minor)), attributeMinor, uintptr(g.id)),
	); err != nil {
		return err
	}
	g.capability = int(10*major + minor)
	info.Product, info.Units, info.Arch = native.Text(name), int(units), bestArch(g.capability)
	if info.Arch == "" {
		return fmt.Errorf("%s has compute capability %d.%d, and convir needs 8.0 or later", info.Product, major, minor)
	}
	return nil
}

// bestArch returns the newest target whose code a GPU can run, or "".
func bestArch(capability int) string {
	best, newest := "", 0
	for _, t := range target.All() {
		if needs, ok := runsOn(t, capability); ok && needs > newest {
			best, newest = t.Name, needs
		}
	}
	return best
}

// runsOn applies PTX's rule: code runs on its own and every later GPU, unless its name ends in "a".
func runsOn(t target.Target, capability int) (needs int, ok bool) {
	number, exact := strings.CutSuffix(strings.TrimPrefix(t.CPU, "sm_"), "a")
	needs, err := strconv.Atoi(number)
	return needs, t.Vendor == target.NVIDIA && err == nil && (needs == capability || needs < capability && !exact)
}

func (g *gpu) Enter() (func() error, error) {
	return func() error {
		var popped driver.Handle
		return g.Call(g.popContext, uintptr(unsafe.Pointer(&popped)))
	}, g.Call(g.pushContext, g.context)
}

func (g *gpu) Close() error { return g.Call(g.releaseContext, uintptr(g.id)) }
