// Package host is what the devices that compute in this process have in common: memory and a clock.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/convir/convir/codegen/runtime"
)

// Memory is the memory half of a [runtime.Device]. It lies outside Go's heap,
// so asking for too much is an error and not a crash. The zero Memory is ready.
type Memory struct {
	Guard Guard

	mu     sync.RWMutex
	blocks []Block // by address
	held   int
	closed bool
}

// Alloc implements [runtime.Device].
func (m *Memory) Alloc(bytes int) (runtime.Pointer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return 0, runtime.ErrClosed
	}
	if total := Total(); total > 0 && bytes > total-m.held {
		return 0, fmt.Errorf("cannot allocate %d bytes beside %d in use, of the machine's %d: %w", bytes, m.held, total, runtime.ErrOutOfMemory)
	}
	block, err := NewBlock(bytes, m.Guard)
	if err != nil {
		return 0, err
	}
	at, _ := m.search(block.Pointer())
	m.blocks = slices.Insert(m.blocks, at, block)
	m.held += bytes
	return block.Pointer(), nil
}

// Free implements [runtime.Device].
func (m *Memory) Free(p runtime.Pointer) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	at, found := m.search(p)
	if !found {
		return fmt.Errorf("cannot free %#x: no allocation starts there", p)
	}
	block := m.blocks[at]
	m.blocks = slices.Delete(m.blocks, at, at+1)
	m.held -= len(block.Data)
	return block.Free()
}

// Write implements [runtime.Device].
func (m *Memory) Write(to runtime.Pointer, from []byte) error {
	return m.access(to, len(from), func(data []byte) { copy(data, from) })
}

// Read implements [runtime.Device].
func (m *Memory) Read(to []byte, from runtime.Pointer) error {
	return m.access(from, len(to), func(data []byte) { copy(to, data) })
}

// Fill implements [runtime.Device].
func (m *Memory) Fill(to runtime.Pointer, value byte, bytes int) error {
	return m.access(to, bytes, func(data []byte) {
		for done := copy(data, []byte{value}); done < len(data); {
			done += copy(data[done:], data[:done])
		}
	})
}

// Wait implements [runtime.Device]. On the host a call has run by the time it returns.
func (m *Memory) Wait(runtime.Stream) error { return nil }

// Close frees all that is still allocated.
func (m *Memory) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	for _, block := range m.blocks {
		err = errors.Join(err, block.Free())
	}
	m.blocks, m.held, m.closed = nil, 0, true
	return err
}

// Check is [runtime.Call.Check], and also reports a buffer that overruns its
// allocation. A buffer in no allocation is the caller's own, and is trusted.
func (m *Memory) Check(call runtime.Call) error {
	if err := call.Check(); err != nil {
		return err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.closed {
		return runtime.ErrClosed
	}
	f := call.Function
	for i, p := range call.Buffers {
		if rest, ours := m.from(p); ours && len(rest) < f.Buffer(i).Bytes() {
			return fmt.Errorf("buffer %d of %q has %d bytes, but must hold %d", i, f.Name, len(rest), f.Buffer(i).Bytes())
		}
	}
	if rest, ours := m.from(call.Workspace); ours && len(rest) < f.Workspace {
		return fmt.Errorf("the workspace of %q has %d bytes, but must hold %d", f.Name, len(rest), f.Workspace)
	}
	return nil
}

func (m *Memory) access(p runtime.Pointer, bytes int, use func([]byte)) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	rest, ours := m.from(p)
	switch {
	case !ours:
		return fmt.Errorf("address %#x is in no allocation", p)
	case bytes < 0 || bytes > len(rest):
		return fmt.Errorf("cannot access %d bytes at %#x: the allocation has %d from there", bytes, p, len(rest))
	}
	use(rest[:bytes])
	return nil
}

// from returns the bytes from p to the end of the allocation that holds it.
func (m *Memory) from(p runtime.Pointer) (rest []byte, ours bool) {
	at, found := m.search(p)
	if !found {
		at--
	}
	if at < 0 || p-m.blocks[at].Pointer() > runtime.Pointer(len(m.blocks[at].Data)) {
		return nil, false
	}
	return m.blocks[at].Data[p-m.blocks[at].Pointer():], true
}

func (m *Memory) search(p runtime.Pointer) (int, bool) {
	return slices.BinarySearchFunc(m.blocks, p, func(b Block, p runtime.Pointer) int { return cmp.Compare(b.Pointer(), p) })
}
