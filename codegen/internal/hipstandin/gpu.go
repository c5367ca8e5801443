package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/convir/convir/codegen/internal/amdobj"
	"github.com/convir/convir/codegen/internal/amdsim"
)

// gpu numbers its modules and kernels by their place in its lists.
type gpu struct {
	memory  amdsim.Memory
	modules []module
	kernels []kernel
}

type module struct {
	object  *amdobj.Object
	program *amdsim.Program
}

type kernel struct {
	*amdobj.Kernel
	program *amdsim.Program
}

func (g *gpu) handle(r request, payload []byte) reply {
	w := r.Words
	switch r.Operation {
	case opAlloc:
		address, err := g.memory.Alloc(int(w[0]))
		return reply{value: address}.unless(err, exhausted)
	case opFree:
		return reply{}.unless(g.memory.Free(w[0]), invalid)
	case opWrite:
		data, err := g.memory.Bytes(w[0], len(payload))
		copy(data, payload)
		return reply{}.unless(err, invalid)
	case opRead:
		data, err := g.memory.Bytes(w[0], int(w[1]))
		return reply{data: data}.unless(err, invalid)
	case opLoad:
		err := g.load(strings.TrimRight(string(payload[:w[0]]), "\x00"), int(w[1]), payload[w[0]:])
		return reply{value: uint64(len(g.modules) - 1)}.unless(err, unreadable)
	case opFind:
		m := g.modules[w[0]]
		found := m.object.Kernel(string(payload))
		if found == nil {
			return reply{outcome: missing}
		}
		g.kernels = append(g.kernels, kernel{found, m.program})
		return reply{value: uint64(len(g.kernels) - 1)}
	case opLaunch:
		k := g.kernels[w[0]]
		return g.launch(k, amdsim.Dispatch{
			Kernel: k.Name, Grid: [3]int{int(w[1]), int(w[2]), int(w[3])}, Block: [3]int{int(w[4]), int(w[5]), int(w[6])},
			Shared: int(w[7]), Args: payload,
		})
	}
	return reply{outcome: invalid, err: fmt.Errorf("unknown operation %d", r.Operation)}
}

func (r reply) unless(err error, outcome uint64) reply {
	if err != nil {
		return reply{outcome: outcome, err: err}
	}
	return r
}

func (g *gpu) load(arch string, newestVersion int, image []byte) error {
	object, err := amdobj.Read(image)
	if err != nil {
		return err
	}
	if chip, _, _ := strings.Cut(arch, ":"); object.Arch != chip || object.Version > newestVersion {
		return fmt.Errorf("a version %d object for %s was given to a %s that reads up to version %d", object.Version, object.Arch, chip, newestVersion)
	}
	program, err := amdsim.Load(context.Background(), object)
	if err == nil {
		g.modules = append(g.modules, module{object, program})
	}
	return err
}

func (g *gpu) launch(k kernel, d amdsim.Dispatch) reply {
	if d.Block[0]*d.Block[1]*d.Block[2] > k.MaxBlock {
		return reply{outcome: blockTooLarge, err: fmt.Errorf("%s allows %d threads, not %v", k.Name, k.MaxBlock, d.Block)}
	}
	if err := g.checkArguments(k, d.Args); err != nil {
		return reply{outcome: invalid, err: fmt.Errorf("%s: %w", k.Name, err)}
	}
	_, err := k.program.Launch(context.Background(), &g.memory, d)
	return reply{}.unless(err, faulted)
}

// checkArguments is stricter than HIP, which trusts the metadata and reads past the end of a short buffer.
func (g *gpu) checkArguments(k kernel, args []byte) error {
	end := 0
	for i, arg := range k.Args {
		if arg.Hidden() {
			continue
		}
		end = arg.Offset + arg.Size
		if arg.Kind == "global_buffer" && end <= len(args) {
			if _, err := g.memory.Bytes(binary.LittleEndian.Uint64(args[arg.Offset:end]), 0); err != nil {
				return fmt.Errorf("argument %d: %w", i, err)
			}
		}
	}
	if end != len(args) {
		return fmt.Errorf("the metadata has %d bytes of arguments, but %d were given", end, len(args))
	}
	return nil
}
