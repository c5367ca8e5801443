// Package hip runs code objects on AMD GPUs, through the HIP runtime of ROCm 5, 6 or 7.
package hip

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/driver"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/lower/target"
)

const attributeUnits = 63 // hipDeviceAttributeMultiprocessorCount

// gpu is the [driver.Vendor].
type gpu struct {
	*library
	ordinal int32
	arch    string
}

// Count returns the number of GPUs. If there are none, the error is a [runtime.UnavailableError].
func Count() (int, error) {
	_, count, err := find("hip")
	return count, err
}

func find(name string) (*library, int, error) {
	unavailable := func(reason, remedy string) (*library, int, error) {
		return nil, 0, &runtime.UnavailableError{Device: name, Reason: reason, Remedy: remedy}
	}
	l, err := openLibrary()
	if err != nil {
		return unavailable(err.Error(), "install ROCm's HIP runtime for Linux, or set ROCM_PATH to where it is")
	}
	// Counting comes first: with no GPU, the releases disagree about what hipInit says.
	var count int32
	err = l.Call(l.deviceCount, uintptr(unsafe.Pointer(&count)))
	if driver.IsNoDevice(err) || err == nil && count == 0 {
		return unavailable(fmt.Sprintf("HIP %d.%d finds no GPU", l.version/1e7, l.version/1e5%100),
			"check that the amdgpu driver is loaded, that you may open /dev/kfd (group render), and HIP_VISIBLE_DEVICES")
	}
	if err == nil {
		err = l.Call(l.init, 0)
	}
	if err != nil {
		return unavailable(err.Error(), "check the installation with rocminfo")
	}
	return l, int(count), nil
}

// Open returns the GPU of that number.
func Open(ordinal int) (runtime.Device, error) {
	info := runtime.Info{Name: fmt.Sprintf("hip:%d", ordinal)}
	l, count, err := find(info.Name)
	if err != nil {
		return nil, err
	}
	if err := driver.CheckOrdinal("hip", ordinal, count); err != nil {
		return nil, err
	}
	g := &gpu{library: l, ordinal: int32(ordinal)}
	if err := g.identify(&info); err != nil {
		return nil, &runtime.UnavailableError{Device: info.Name, Reason: err.Error()}
	}
	return driver.Open(&l.API, g, info)
}

func (g *gpu) identify(info *runtime.Info) error {
	var units int32
	name, properties := make([]byte, 256), make([]byte, propertiesRoom)
	if err := errors.Join(
		g.Call(g.deviceName, uintptr(unsafe.Pointer(&name[0])), uintptr(len(name)), uintptr(g.ordinal)),
		g.Call(g.deviceAttribute, uintptr(unsafe.Pointer(&units)), attributeUnits, uintptr(g.ordinal)),
		g.Call(g.properties, uintptr(unsafe.Pointer(&properties[0])), uintptr(g.ordinal)),
	); err != nil {
		return err
	}
	arch := native.Text(properties[g.archNameOffset():])
	if !strings.HasPrefix(arch, "gfx") {
		return fmt.Errorf("%s gives %q as the architecture, so this release's layout of the properties is not known", g.properties.Name, arch)
	}
	t, err := target.Lookup(arch)
	if err != nil {
		return fmt.Errorf("%w; HSA_OVERRIDE_GFX_VERSION has a chip pose as a close relative, such as 10.3.0 for gfx1030", err)
	}
	if t.Wave == 32 {
		units *= 2 // on RDNA, HIP counts pairs of compute units
	}
	g.arch = t.Name
	info.Product, info.Arch, info.Units, info.CodeObjectVersion = native.Text(name), t.Name, int(units), g.codeObjectVersion()
	return nil
}

func (g *gpu) Enter() (func() error, error) {
	var before int32
	if err := g.Call(g.getDevice, uintptr(unsafe.Pointer(&before))); err != nil {
		return nil, err
	}
	return func() error { return g.Call(g.setDevice, uintptr(before)) }, g.Call(g.setDevice, uintptr(g.ordinal))
}

func (g *gpu) Close() error { return nil }
