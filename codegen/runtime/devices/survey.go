package devices

import (
	"errors"
	"fmt"
	"iter"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/cuda"
	"github.com/convir/convir/codegen/runtime/internal/hip"
)

// Finding is a device that works, or one that does not and why.
type Finding struct {
	// Info is complete if the device opened. Its Name is always set.
	Info runtime.Info
	// Err is nil if the device works.
	Err *runtime.UnavailableError
	// Default marks the device that the empty name opens.
	Default bool
}

// Survey tries every device, in order of preference, and then the simulator for one architecture. It fails only on a bad setting.
func (o Options) Survey() ([]Finding, error) {
	o, err := o.withSettings()
	if err != nil {
		return nil, err
	}
	var findings []Finding
	chosen := false
	note := func(finding Finding, device runtime.Device) {
		if device != nil {
			finding.Err = unavailable(finding.Info.Name, device.Close())
		}
		findings = append(findings, finding)
	}
	for finding, device := range o.candidates() {
		finding.Default = device != nil && !chosen
		chosen = chosen || finding.Default
		note(finding, device)
	}
	note(o.try("sim:gfx942"))
	return findings, nil
}

// candidates opens, one by one, the devices that may be the default. The device is nil for those that do not work.
func (o Options) candidates() iter.Seq2[Finding, runtime.Device] {
	return func(yield func(Finding, runtime.Device) bool) {
		for _, gpus := range []struct {
			kind  string
			count func() (int, error)
		}{{"hip", hip.Count}, {"cuda", cuda.Count}} {
			count, err := gpus.count()
			if err != nil && !yield(Finding{Info: runtime.Info{Name: gpus.kind}, Err: unavailable(gpus.kind, err)}, nil) {
				return
			}
			for ordinal := range count {
				if !yield(o.try(fmt.Sprintf("%s:%d", gpus.kind, ordinal))) {
					return
				}
			}
		}
		if yield(o.try("cpu")) {
			yield(o.try("interp"))
		}
	}
}

func (o Options) try(name string) (Finding, runtime.Device) {
	device, err := o.open(name)
	if err != nil {
		return Finding{Info: runtime.Info{Name: name}, Err: unavailable(name, err)}, nil
	}
	finding := Finding{Info: device.Info()}
	if o.Accept != nil {
		if err := o.Accept(finding.Info); err != nil {
			finding.Err = unavailable(name, errors.Join(err, device.Close()))
			return finding, nil
		}
	}
	return finding, device
}

func unavailable(name string, err error) *runtime.UnavailableError {
	if known, ok := errors.AsType[*runtime.UnavailableError](err); ok || err == nil {
		return known
	}
	return &runtime.UnavailableError{Device: name, Reason: err.Error()}
}
