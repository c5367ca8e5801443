package amdsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// chip holds what differs between targets and cannot be told from their instructions.
// It is kept apart from the compiler's target table, so that a mistake there does not cancel out.
type chip struct {
	generation int
	ldsBytes   int
	banks      bankModel
	// packedIDs says that the three work-item ids share v0.
	packedIDs bool
	// fp8 and bf8 are the formats that mnemonics mean by those names.
	fp8, bf8 ir.FloatType
	// flushesMatrixHalves says that matrix instructions read f16 and bf16 subnormals as zero.
	flushesMatrixHalves bool
}

func chipNamed(name string) (chip, error) {
	var (
		gcn   = chip{generation: 9, ldsBytes: 64 << 10, banks: crossedBanks}
		cdna2 = chip{generation: 9, ldsBytes: 64 << 10, banks: crossedBanks, packedIDs: true, flushesMatrixHalves: true}
		cdna3 = chip{generation: 9, ldsBytes: 64 << 10, banks: crossedBanks, packedIDs: true, fp8: ir.F8E4M3FNUZ, bf8: ir.F8E5M2FNUZ}
		cdna4 = chip{generation: 9, ldsBytes: 160 << 10, banks: wideBanks, packedIDs: true, fp8: ir.F8E4M3FN, bf8: ir.F8E5M2}
		rdna2 = chip{generation: 10, ldsBytes: 64 << 10, banks: crossedBanks}
		rdna3 = chip{generation: 11, ldsBytes: 64 << 10, banks: crossedBanks, packedIDs: true}
		rdna4 = chip{generation: 12, ldsBytes: 64 << 10, banks: plainBanks, packedIDs: true, fp8: ir.F8E4M3FN, bf8: ir.F8E5M2}
	)
	chips := map[string]chip{
		"gfx900": gcn, "gfx906": gcn, "gfx908": gcn, "gfx90a": cdna2, "gfx942": cdna3, "gfx950": cdna4, "gfx1030": rdna2,
		"gfx1100": rdna3, "gfx1101": rdna3, "gfx1102": rdna3, "gfx1150": rdna3, "gfx1151": rdna3, "gfx1200": rdna4, "gfx1201": rdna4,
	}
	c, ok := chips[name]
	if !ok {
		return c, fmt.Errorf("the simulator does not model %q; it models %s", name, strings.Join(slices.Sorted(maps.Keys(chips)), ", "))
	}
	return c, nil
}

// counterLimit returns how many instructions of a queue can be outstanding.
func (c chip) counterLimit(q queue) int {
	if q == ldsQueue && c.generation == 9 {
		return 15
	}
	return 63
}

// byteFloat returns the format that a mnemonic calls fp8 or bf8.
func (c chip) byteFloat(name string) ir.FloatType {
	if name == "bf8" {
		return c.bf8
	}
	return c.fp8
}
