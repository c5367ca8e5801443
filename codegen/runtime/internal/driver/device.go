package driver

import (
	"cmp"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
)

// After a fault every driver call fails alike, so of several errors only the first is kept, by cmp.Or.
type device struct {
	*API
	vendor Vendor
	info   runtime.Info
	stream Handle

	// life is held for reading by every operation, and for writing by Close.
	life   sync.RWMutex
	closed bool
	// quiet keeps a timing apart from other timings, and from freeing and
	// unloading, which wait for the whole GPU and would spoil a recording.
	quiet sync.Mutex

	ownedMu sync.Mutex
	memory  map[runtime.Pointer]bool
	modules map[*module]bool
}

// Open returns the device, which takes over the vendor. It fills in info.Memory.
func Open(api *API, vendor Vendor, info runtime.Info) (runtime.Device, error) {
	d := &device{API: api, vendor: vendor, info: info, memory: map[runtime.Pointer]bool{}, modules: map[*module]bool{}}
	err := d.do(func() (err error) {
		if _, d.info.Memory, err = d.memoryInfo(); err != nil {
			return err
		}
		// With no flags the stream keeps order with the default stream, on which a caller may have filled its own buffers.
		return d.Call(d.CreateStream, uintptr(unsafe.Pointer(&d.stream)), 0)
	})
	if err != nil {
		return nil, errors.Join(err, vendor.Close())
	}
	return d, nil
}

func (d *device) Info() runtime.Info { return d.info }

// do runs work with the GPU current, unless the device is closed.
func (d *device) do(work func() error) error {
	d.life.RLock()
	defer d.life.RUnlock()
	if d.closed {
		return fmt.Errorf("%s: %w", d.info.Name, runtime.ErrClosed)
	}
	return d.onThread(work)
}

// onThread holds the goroutine to its thread, since that is where the drivers keep the current GPU.
func (d *device) onThread(work func() error) error {
	goruntime.LockOSThread()
	defer goruntime.UnlockOSThread()
	leave, err := d.vendor.Enter()
	if err == nil {
		err = cmp.Or(work(), leave())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.info.Name, err)
	}
	return nil
}

func (d *device) memoryInfo() (free, total int, err error) {
	err = d.Call(d.MemoryInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, total, err
}

func (d *device) Alloc(bytes int) (runtime.Pointer, error) {
	var p runtime.Pointer
	err := d.do(func() error {
		if bytes < 0 {
			return fmt.Errorf("cannot allocate %d bytes", bytes)
		}
		// The drivers disagree about an empty allocation.
		if err := d.Call(d.API.Alloc, uintptr(unsafe.Pointer(&p)), uintptr(max(bytes, 1))); err != nil {
			if free, total, infoErr := d.memoryInfo(); infoErr == nil && errors.Is(err, runtime.ErrOutOfMemory) {
				return fmt.Errorf("out of memory: %d bytes are wanted, and %d of %d are free: %w", bytes, free, total, err)
			}
			return err
		}
		d.ownedMu.Lock()
		defer d.ownedMu.Unlock()
		d.memory[p] = true
		return nil
	})
	return p, err
}

// disown removes key from one of the device's sets, and reports whether it was there.
func disown[K comparable](d *device, set map[K]bool, key K) bool {
	d.ownedMu.Lock()
	defer d.ownedMu.Unlock()
	owned := set[key]
	delete(set, key)
	return owned
}

func (d *device) Free(p runtime.Pointer) error {
	d.quiet.Lock()
	defer d.quiet.Unlock()
	return d.do(func() error {
		if !disown(d, d.memory, p) {
			return fmt.Errorf("cannot free %#x: no allocation starts there", p)
		}
		return cmp.Or(d.Call(d.WaitStream, d.stream), d.Call(d.API.Free, uintptr(p)))
	})
}

func (d *device) Write(to runtime.Pointer, from []byte) error {
	defer goruntime.KeepAlive(from)
	return d.transfer(len(from), func() error {
		return d.Call(d.API.Write, uintptr(to), uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), d.stream)
	})
}

func (d *device) Read(to []byte, from runtime.Pointer) error {
	defer goruntime.KeepAlive(to)
	return d.transfer(len(to), func() error {
		return d.Call(d.API.Read, uintptr(unsafe.Pointer(&to[0])), uintptr(from), uintptr(len(to)), d.stream)
	})
}

func (d *device) Fill(to runtime.Pointer, value byte, bytes int) error {
	return d.transfer(bytes, func() error {
		return d.Call(d.API.Fill, uintptr(to), uintptr(value), uintptr(bytes), d.stream)
	})
}

// transfer queues a copy or a fill and waits for it.
func (d *device) transfer(bytes int, queue func() error) error {
	return d.do(func() error {
		switch {
		case bytes < 0:
			return fmt.Errorf("cannot access %d bytes", bytes)
		case bytes == 0:
			return nil
		}
		return cmp.Or(queue(), d.Call(d.WaitStream, d.stream))
	})
}

func (d *device) Wait(stream runtime.Stream) error {
	return d.do(func() error { return d.Call(d.WaitStream, d.resolve(stream)) })
}

func (d *device) resolve(stream runtime.Stream) Handle {
	if stream == 0 {
		return d.stream
	}
	return Handle(stream)
}

// Close releases what is still loaded or allocated, since the GPU's context may outlive the device.
func (d *device) Close() error {
	d.life.Lock()
	defer d.life.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	err := d.onThread(func() error {
		err := d.Call(d.WaitStream, d.stream)
		for m := range d.modules {
			err = cmp.Or(err, d.Call(d.Unload, m.handle))
		}
		for p := range d.memory {
			err = cmp.Or(err, d.Call(d.API.Free, uintptr(p)))
		}
		return cmp.Or(err, d.Call(d.DestroyStream, d.stream))
	})
	return cmp.Or(err, d.vendor.Close())
}
