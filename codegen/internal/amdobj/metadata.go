package amdobj

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

// Limits of the hardware and its runtime.
const (
	maxBlock        = 1024
	maxKernargBytes = 1 << 16
	maxScratchBytes = 1 << 18 // for each lane
)

// Metadata is what the runtime is told about a kernel.
type Metadata struct {
	Name         string `msgpack:".name"`
	Symbol       string `msgpack:".symbol"`
	Args         []Arg  `msgpack:".args"`
	KernargBytes int    `msgpack:".kernarg_segment_size"`
	LDSBytes     int    `msgpack:".group_segment_fixed_size"`
	ScratchBytes int    `msgpack:".private_segment_fixed_size"` // for each lane
	Wave         int    `msgpack:".wavefront_size"`
	MaxBlock     int    `msgpack:".max_flat_workgroup_size"`
	SGPRs        int    `msgpack:".sgpr_count"`
	VGPRs        int    `msgpack:".vgpr_count"` // includes the AGPRs where the two share a file
	AGPRs        int    `msgpack:".agpr_count"`
	SGPRSpills   int    `msgpack:".sgpr_spill_count"`
	VGPRSpills   int    `msgpack:".vgpr_spill_count"`
}

// Arg is a kernel argument's place in the kernarg segment.
type Arg struct {
	Offset int    `msgpack:".offset"`
	Size   int    `msgpack:".size"`
	Kind   string `msgpack:".value_kind"` // such as "global_buffer" or "by_value"
}

// Hidden reports whether the runtime supplies the argument.
func (a Arg) Hidden() bool { return strings.HasPrefix(a.Kind, "hidden_") }

type note struct {
	Target  string     `msgpack:"amdhsa.target"`
	Kernels []Metadata `msgpack:"amdhsa.kernels"`
}

func (n note) arch() string {
	_, chip, _ := strings.Cut(n.Target, "--")
	chip, _, _ = strings.Cut(chip, ":")
	return chip
}

func readNote(f *elf.File) (note, error) {
	const metadataType = 32
	var n note
	section := f.SectionByType(elf.SHT_NOTE)
	if section == nil {
		return n, errors.New("it has no metadata note")
	}
	data, err := section.Data()
	if err != nil {
		return n, err
	}
	var header struct {
		NameBytes, Bytes, Type uint32
		Name                   [8]byte
	}
	start, err := binary.Decode(data, binary.LittleEndian, &header)
	if err != nil || header.Type != metadataType || string(header.Name[:]) != "AMDGPU\x00\x00" {
		return n, errors.New("its note is not AMDGPU metadata")
	}
	// Skipping through first proves that the lengths inside are real, before any is allocated.
	var whole msgpack.RawMessage
	if err = msgpack.Unmarshal(data[start:], &whole); err == nil {
		err = msgpack.Unmarshal(whole, &n)
	}
	if err != nil {
		return n, fmt.Errorf("its metadata: %w", err)
	}
	if n.arch() == "" {
		return n, errors.New("its metadata names no target")
	}
	return n, nil
}

// check holds the metadata against the hardware's limits and the kernel's descriptor.
func (m Metadata) check(d Descriptor) error {
	for _, field := range []struct {
		name              string
		stated, described int
	}{
		{"LDS size", m.LDSBytes, int(d.LDSBytes)},
		{"scratch size", m.ScratchBytes, int(d.ScratchBytes)},
		{"wave size", m.Wave, d.Wave()},
	} {
		if field.stated != field.described {
			return fmt.Errorf("its %s is %d in the metadata but %d in the descriptor", field.name, field.stated, field.described)
		}
	}
	for _, field := range []struct {
		name          string
		value, lo, hi int
	}{
		{"name's length", len(m.Name), 1, maxImageBytes},
		{"largest block", m.MaxBlock, 1, maxBlock},
		{"kernarg size", m.KernargBytes, 0, maxKernargBytes},
		{"scratch size", m.ScratchBytes, 0, maxScratchBytes},
	} {
		if field.value < field.lo || field.value > field.hi {
			return fmt.Errorf("its %s is %d, outside %d to %d", field.name, field.value, field.lo, field.hi)
		}
	}
	end := 0
	for i, a := range m.Args {
		if a.Kind == "" || a.Offset < end || a.Size <= 0 || a.Size > m.KernargBytes-a.Offset {
			return fmt.Errorf("argument %d (kind %q, %d bytes at %d) does not fit between offsets %d and %d",
				i, a.Kind, a.Size, a.Offset, end, m.KernargBytes)
		}
		end = a.Offset + a.Size
	}
	return nil
}
