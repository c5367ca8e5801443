// Package amdobj reads linked AMDGPU code objects: their kernels' metadata,
// descriptors and instructions.
package amdobj

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The code object versions that can be read.
const (
	MinVersion = 4
	MaxVersion = 6
)

// maxImageBytes bounds the memory that an object's segments may span.
const maxImageBytes = 1 << 30

// Object is a linked code object.
type Object struct {
	Arch    string // such as "gfx942"
	Version int
	Kernels []Kernel
	// Image is the object as a loader lays it out. Addresses in the object index it.
	Image []byte
	file  []byte
}

// Kernel is one entry point.
type Kernel struct {
	Metadata
	Descriptor Descriptor
	// Entry and End bound its code in the image.
	Entry, End uint64
}

// Descriptor is what the hardware reads to start a kernel's waves.
type Descriptor struct {
	LDSBytes, ScratchBytes, KernargBytes uint32
	_                                    [4]byte
	EntryOffset                          int64
	_                                    [20]byte
	Rsrc3, Rsrc1, Rsrc2                  uint32
	Properties                           uint16
	_                                    [6]byte
}

// Wave returns the number of lanes in the kernel's waves.
func (d Descriptor) Wave() int {
	const wave32 = 1 << 10
	if d.Properties&wave32 != 0 {
		return 32
	}
	return 64
}

// Read parses a code object, and checks that its metadata is whole and agrees with its descriptors.
func Read(file []byte) (*Object, error) {
	o := &Object{file: file}
	if err := o.read(); err != nil {
		return nil, fmt.Errorf("invalid AMDGPU code object: %w", err)
	}
	return o, nil
}

// Kernel returns the kernel of that name, or nil.
func (o *Object) Kernel(name string) *Kernel {
	if i := slices.IndexFunc(o.Kernels, func(k Kernel) bool { return k.Name == name }); i >= 0 {
		return &o.Kernels[i]
	}
	return nil
}

func (o *Object) read() error {
	f, err := elf.NewFile(bytes.NewReader(o.file))
	if err != nil {
		return err
	}
	if f.Machine != elf.EM_AMDGPU || f.Type != elf.ET_DYN {
		return fmt.Errorf("it is %v for %v, not ET_DYN for EM_AMDGPU", f.Type, f.Machine)
	}
	if o.Version = int(f.ABIVersion) + 2; o.Version < MinVersion || o.Version > MaxVersion {
		return fmt.Errorf("it has version %d; versions %d to %d are supported", o.Version, MinVersion, MaxVersion)
	}
	if o.Image, err = loadImage(f); err != nil {
		return err
	}
	note, err := readNote(f)
	if err != nil {
		return err
	}
	o.Arch = note.arch()
	symbols, err := f.DynamicSymbols()
	if err != nil {
		return err
	}
	for _, m := range note.Kernels {
		k, err := o.locate(m, symbols)
		if err != nil {
			return fmt.Errorf("kernel %q: %w", m.Name, err)
		}
		o.Kernels = append(o.Kernels, k)
	}
	return nil
}

func loadImage(f *elf.File) ([]byte, error) {
	if slices.ContainsFunc(f.Sections, func(s *elf.Section) bool { return s.Type == elf.SHT_RELA }) { //nolint:misspell // ELF spells it so
		return nil, errors.New("it needs relocation")
	}
	var image []byte
	for _, p := range f.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		if p.Vaddr > maxImageBytes || p.Filesz > maxImageBytes-p.Vaddr {
			return nil, fmt.Errorf("a segment ends past the limit of %d bytes", maxImageBytes)
		}
		data, err := io.ReadAll(p.Open())
		if err != nil || uint64(len(data)) != p.Filesz {
			return nil, errors.New("a segment is cut short")
		}
		image = append(image, make([]byte, max(int(p.Vaddr+p.Filesz)-len(image), 0))...)
		copy(image[p.Vaddr:], data)
	}
	return image, nil
}

// locate finds the descriptor and code of the kernel that m describes.
func (o *Object) locate(m Metadata, symbols []elf.Symbol) (Kernel, error) {
	k, size := Kernel{Metadata: m}, uint64(len(o.Image))
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == m.Symbol })
	if i < 0 || symbols[i].Value > size {
		return k, fmt.Errorf("its descriptor %q is missing", m.Symbol)
	}
	if _, err := binary.Decode(o.Image[symbols[i].Value:], binary.LittleEndian, &k.Descriptor); err != nil {
		return k, fmt.Errorf("its descriptor: %w", err)
	}
	k.Entry = symbols[i].Value + uint64(k.Descriptor.EntryOffset)
	i = slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Value == k.Entry && elf.ST_TYPE(s.Info) == elf.STT_FUNC })
	if i < 0 || k.Entry > size || symbols[i].Size > size-k.Entry {
		return k, fmt.Errorf("there is no function at its entry point %#x", k.Entry)
	}
	k.End = k.Entry + symbols[i].Size
	return k, m.check(k.Descriptor)
}
