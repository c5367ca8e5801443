package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/internal/amdobj"
)

// Mix counts instructions by class. Each is counted once, whether or not a branch skips it.
type Mix struct {
	Instructions         int
	Matrix               int
	VectorALU, ScalarALU int // a dual-issue pair is one
	// FMA counts the vector ALU instructions that multiply and add.
	FMA int
	// Dividing counts the reciprocals and high multiplies, which is what division compiles to.
	Dividing                  int
	GlobalLoads, GlobalStores Widths
	LDSReads, LDSWrites       Widths
	Scratch                   int // loads and stores, where they have instructions of their own
	Waits, Barriers           int
}

// Widths counts loads or stores by the bytes that each lane moves at one address.
type Widths map[int]int

// VectorPerMatrix returns the number of other vector ALU instructions for each matrix instruction, if there are any.
func (m *Mix) VectorPerMatrix() (ratio float64, ok bool) {
	return float64(m.VectorALU) / float64(max(m.Matrix, 1)), m.Matrix > 0
}

func mixOf(code amdobj.Listing) *Mix {
	m := &Mix{GlobalLoads: Widths{}, GlobalStores: Widths{}, LDSReads: Widths{}, LDSWrites: Widths{}}
	for _, in := range code {
		m.count(in)
	}
	return m
}

// mainLoop returns the mix of the smallest loop that holds most of the multiplying done by any one loop.
func mainLoop(code amdobj.Listing) *Mix {
	var mixes []*Mix
	for _, body := range loops(code) {
		mixes = append(mixes, mixOf(body))
	}
	slices.SortStableFunc(mixes, func(a, b *Mix) int { return cmp.Compare(a.Instructions, b.Instructions) })
	for _, work := range []func(*Mix) int{
		func(m *Mix) int { return m.Matrix },
		func(m *Mix) int { return m.FMA },
		func(m *Mix) int { return m.Instructions },
	} {
		most := 0
		for _, m := range mixes {
			most = max(most, work(m))
		}
		if i := slices.IndexFunc(mixes, func(m *Mix) bool { return most > 0 && 2*work(m) >= most }); i >= 0 {
			return mixes[i]
		}
	}
	return nil
}

// loops returns the instructions of each natural loop, in any order. LLVM lays blocks out freely, so a backward branch alone says little.
func loops(code amdobj.Listing) []amdobj.Listing {
	var (
		predecessors = make([][]int, len(code))
		seen, open   = make([]bool, len(code)), make([]bool, len(code))
		latches      = map[int][]int{} // by loop header
		visit        func(int)
	)
	visit = func(i int) {
		seen[i], open[i] = true, true
		for _, next := range successors(code, i) {
			predecessors[next] = append(predecessors[next], i)
			if open[next] {
				latches[next] = append(latches[next], i)
			} else if !seen[next] {
				visit(next)
			}
		}
		open[i] = false
	}
	if len(code) > 0 {
		visit(0)
	}
	var bodies []amdobj.Listing
	for _, header := range slices.Sorted(maps.Keys(latches)) {
		body := map[int]bool{header: true}
		for todo := latches[header]; len(todo) > 0; todo = todo[1:] {
			if !body[todo[0]] {
				body[todo[0]] = true
				todo = append(todo, predecessors[todo[0]]...)
			}
		}
		var listing amdobj.Listing
		for i := range body {
			listing = append(listing, code[i])
		}
		bodies = append(bodies, listing)
	}
	return bodies
}

func successors(code amdobj.Listing, i int) (next []int) {
	if address, ok := code[i].Target(); ok {
		if target, ok := code.Index(address); ok {
			next = append(next, target)
		}
	}
	if i+1 < len(code) && !hasPrefix(code[i].Mnemonic, "s_branch", "s_endpgm", "s_setpc") {
		next = append(next, i+1)
	}
	return next
}

func (m *Mix) count(in amdobj.Instruction) {
	m.Instructions++
	if t, ok := in.Transfer(); ok {
		m.countTransfer(t)
		return
	}
	name := in.Mnemonic
	if hasPrefix(name, "v_rcp", "v_s_rcp", "v_mul_hi", "s_mul_hi") {
		m.Dividing++
	}
	switch {
	case hasPrefix(name, "v_mfma", "v_wmma"):
		m.Matrix++
	case hasPrefix(name, "v_"):
		m.VectorALU++
		if hasPrefix(name, "v_fma", "v_dual_fma", "v_pk_fma", "v_dot", "v_mac", "v_mad_mix") {
			m.FMA++
		}
	case name == "s_barrier", name == "s_barrier_wait":
		m.Barriers++
	case hasPrefix(name, "s_wait", "s_nop", "s_delay_alu"):
		m.Waits++
	case hasPrefix(name, "s_") && !hasPrefix(name, "s_branch", "s_cbranch", "s_barrier", "s_clause"):
		m.ScalarALU++
	}
}

func (m *Mix) countTransfer(t amdobj.Transfer) {
	loads, stores := m.GlobalLoads, m.GlobalStores
	switch t.Space {
	case amdobj.Scratch:
		m.Scratch++
		return
	case amdobj.Scalar:
		return
	case amdobj.LDS:
		loads, stores = m.LDSReads, m.LDSWrites
	}
	if t.Store {
		stores[t.Bytes]++
	} else {
		loads[t.Bytes]++
	}
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}
