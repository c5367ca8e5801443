package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// String renders the report for a terminal.
func (r *Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, code object version %d, metadata valid. These are counts, not measured speed.\n", r.Arch, r.CodeObjectVersion)
	for _, k := range r.Kernels {
		fmt.Fprintf(&b, "\nkernel %s\n", k.Name)
		k.write(func(label, format string, args ...any) {
			fmt.Fprintf(&b, "  %-18s%s\n", label, fmt.Sprintf(format, args...))
		})
	}
	return b.String()
}

type rowWriter func(label, format string, args ...any)

func (k *Kernel) write(row rowWriter) {
	row("plan", "%s", cmp.Or(k.Plan, "none"))
	row("launch", "%dx%dx%d workgroups of %dx%dx%d", k.Grid[0], k.Grid[1], k.Grid[2], k.Block[0], k.Block[1], k.Block[2])
	row("registers", "%d VGPRs (%d AGPRs), %d SGPRs", k.VGPRs, k.AGPRs, k.SGPRs)
	row("LDS", "%d bytes", k.LDSBytes)
	row("spills", "%d VGPRs, %d SGPRs; %d bytes of scratch a lane", k.VGPRSpills, k.SGPRSpills, k.ScratchBytes)
	row("occupancy", "%v", k.Occupancy)
	if k.MainLoop == nil {
		row("no loop", "%d instructions", k.Whole.Instructions)
		k.Whole.write(row)
	} else {
		row("global stores", "%v", k.Whole.GlobalStores)
		row("main loop", "%d instructions", k.MainLoop.Instructions)
		k.MainLoop.write(row)
	}
	if c := k.Counts; c != nil {
		row("simulated", "%d wave instructions", c.Instructions)
		row("  global bytes", "%d read, %d written", c.GlobalRead, c.GlobalWritten)
		row("  LDS reads", "%d cycles, and %d more from bank conflicts", c.LDSReads, c.LDSReadConflicts)
		row("  LDS writes", "%d cycles, and %d more from bank conflicts", c.LDSWrites, c.LDSWriteConflicts)
	}
}

func (m *Mix) write(row rowWriter) {
	if ratio, ok := m.VectorPerMatrix(); ok {
		row("  matrix", "%d", m.Matrix)
		row("  vector ALU", "%d, or %.2f for each matrix instruction", m.VectorALU, ratio)
	} else {
		row("  vector ALU", "%d, of which %d multiply and add", m.VectorALU, m.FMA)
	}
	row("  scalar ALU", "%d", m.ScalarALU)
	row("  dividing", "%d", m.Dividing)
	row("  global loads", "%v", m.GlobalLoads)
	row("  global stores", "%v", m.GlobalStores)
	row("  LDS reads", "%v", m.LDSReads)
	row("  LDS writes", "%v", m.LDSWrites)
	row("  scratch", "%d", m.Scratch)
	row("  waits", "%d", m.Waits)
	row("  barriers", "%d", m.Barriers)
}

func (o Occupancy) String() string {
	text := fmt.Sprintf("%d of %d waves a SIMD", o.Waves, o.MaxWaves)
	if o.Limit != "" {
		text += ", limited by " + o.Limit
	}
	return text
}

// String lists the counts, the widest first, as in "4 x 16 B, 1 x 2 B".
func (w Widths) String() string {
	var parts []string
	for _, bytes := range slices.Backward(slices.Sorted(maps.Keys(w))) {
		parts = append(parts, fmt.Sprintf("%d x %d B", w[bytes], bytes))
	}
	return cmp.Or(strings.Join(parts, ", "), "0")
}
