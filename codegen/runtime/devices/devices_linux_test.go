package devices

import (
	"errors"
	"slices"
	"testing"

	"github.com/convir/convir/codegen/runtime"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
)

// withoutGPUs makes the tests mean the same on a machine that has some.
func withoutGPUs(t *testing.T) {
	t.Setenv("CONVIR_HIP_LIBRARY", "/no/hip")
	t.Setenv("CONVIR_CUDA_LIBRARY", "/no/cuda")
	t.Setenv("CONVIR_THREADS", "")
	t.Setenv("CONVIR_GUARD", "")
}

func onlyInterp(info runtime.Info) error {
	if info.Arch != "interp" {
		return errors.New("no compiler")
	}
	return nil
}

func TestChoice(t *testing.T) {
	withoutGPUs(t)
	for _, c := range []struct {
		options    Options
		name, want string
	}{
		{Options{}, "", "cpu"},
		{Options{}, "interp", "interp"},
		{Options{}, "sim:gfx1100", "sim:gfx1100"},
		{Options{Accept: onlyInterp}, "", "interp"},
		{Options{Accept: onlyInterp}, "cpu", "cpu"},
	} {
		if got := Keep(t, Must(c.options.Open(c.name))).Info().Name; got != c.want {
			t.Errorf("%q opened %s, want %s", c.name, got, c.want)
		}
	}
	_, err := Options{Accept: func(runtime.Info) error { return errors.New("unfit") }}.Open("")
	Fails(t, err, "device hip is unavailable", "device interp is unavailable: unfit")
}

func TestNamedDeviceNeverFallsBack(t *testing.T) {
	withoutGPUs(t)
	for name, want := range map[string]string{"hip": "/no/hip was not found; install", "cuda:1": "cuda:1 is unavailable", "sim:gfx1": "gfx942"} {
		device, err := Open(name)
		if Fails(t, err, want); device != nil {
			t.Errorf("%s gave a device", name)
		}
	}
	for _, name := range []string{"gpu", "CUDA", "cuda:", "cuda:-1", "hip:one", "cpu:", "sim", "interp:0", " cpu"} {
		if _, err := Open(name); !errors.Is(err, ErrBadName) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}

func TestSettings(t *testing.T) {
	withoutGPUs(t)
	t.Setenv("CONVIR_THREADS", "3")
	t.Setenv("CONVIR_GUARD", "after")
	device := Keep(t, Must(Open("cpu")))
	if units, end := device.Info().Units, Must(device.Alloc(48))+48; units != 3 || end%4096 != 0 {
		t.Errorf("there are %d threads, and an allocation ends at %#x", units, end)
	}
	if units := Keep(t, Must(Options{Threads: 5}.Open("cpu"))).Info().Units; units != 5 {
		t.Errorf("the option gave way to the setting: %d threads", units)
	}
	for _, c := range [][3]string{{"CONVIR_THREADS", "many", "must be a number"}, {"CONVIR_THREADS", "-2", "not -2"}, {"CONVIR_GUARD", "1", `"after"`}} {
		withoutGPUs(t)
		t.Setenv(c[0], c[1])
		_, err := Open("")
		Fails(t, err, c[2])
	}
}

func TestSurvey(t *testing.T) {
	withoutGPUs(t)
	var got []string
	for _, finding := range Must(Options{Accept: onlyInterp}.Survey()) {
		switch {
		case finding.Default:
			got = append(got, finding.Info.Name+" is the default")
		case finding.Err != nil:
			got = append(got, finding.Info.Name+": "+finding.Err.Reason)
		}
	}
	want := []string{"hip: /no/hip was not found", "cuda: /no/cuda was not found", "cpu: no compiler", "interp is the default", "sim:gfx942: no compiler"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
