// Package devicetest holds what the tests of the devices share.
package devicetest

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/runtime"
)

// Must returns value, and panics with err.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails checks that err says all that is wanted.
func Fails(t testing.TB, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

// Keep returns the device, which is closed when the test ends.
func Keep(t testing.TB, device runtime.Device) runtime.Device {
	t.Cleanup(func() { OK(t, device.Close()) })
	return device
}

// Library compiles C to a shared library, and returns its path.
func Library(t testing.TB, arguments ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "library.so")
	flags := []string{"-shared", "-fPIC", "-Wall", "-Werror", "-o", path}
	if out, err := exec.Command("gcc", append(flags, arguments...)...).CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, out)
	}
	return path
}

// Memory checks the rules for memory that every device keeps.
func Memory(t *testing.T, device runtime.Device) {
	p := Must(device.Alloc(1000))
	if p%256 != 0 {
		t.Errorf("%#x is not aligned to 256", p)
	}
	got := make([]byte, 1000)
	OK(t, device.Fill(p, 0xAB, 1000))
	OK(t, device.Write(p+997, []byte{1, 2}))
	OK(t, device.Write(p, nil))
	OK(t, device.Read(got, p))
	if want := append(bytes.Repeat([]byte{0xAB}, 997), 1, 2, 0xAB); !bytes.Equal(got, want) {
		t.Errorf("read %x", got)
	}
	for name, err := range map[string]error{
		"a write past the end": device.Write(p+999, []byte{1, 2}),
		"a read past the end":  device.Read(got, p+1),
		"a negative fill":      device.Fill(p, 0, -1),
		"freeing the middle":   device.Free(p + 256),
	} {
		if err == nil {
			t.Errorf("%s passed", name)
		}
	}
	OK(t, device.Free(p))
	Fails(t, device.Free(p), "no allocation")

	_, err := device.Alloc(-1)
	Fails(t, err, "-1 bytes")
	_, err = device.Alloc(1 << 62)
	if Fails(t, err, "out of memory", "4611686018427387904 bytes"); !errors.Is(err, runtime.ErrOutOfMemory) {
		t.Errorf("%v is not ErrOutOfMemory", err)
	}
	OK(t, device.Free(Must(device.Alloc(0))))

	OK(t, device.Close())
	if _, err := device.Alloc(1); !errors.Is(err, runtime.ErrClosed) {
		t.Errorf("a closed device gave %v", err)
	}
}
