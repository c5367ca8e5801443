package report

import "github.com/convir/convir/codegen/internal/amdobj"

// Occupancy is how many waves of a kernel fit on one SIMD.
type Occupancy struct {
	Waves, MaxWaves int
	// Limit names what keeps Waves below MaxWaves: "VGPRs", "SGPRs", "LDS" or "workgroup size". It is empty if nothing does.
	Limit string
}

// computeUnit is what workgroups share: a compute unit, or on RDNA a pair of them.
type computeUnit struct {
	maxWaves       int // on a SIMD
	vgprs, granule int // of each lane of a SIMD, and the step in which a wave gets them
	sgprs          int // of a SIMD; 0 where every wave has its own
	ldsBytes       int
}

const simdsPerUnit = 4

var (
	gcn       = computeUnit{10, 256, 4, 800, 64 << 10}
	cdna      = computeUnit{8, 512, 8, 800, 64 << 10}
	smallRDNA = computeUnit{16, 1024, 16, 0, 128 << 10}
	largeRDNA = computeUnit{16, 1536, 24, 0, 128 << 10}

	computeUnits = map[string]computeUnit{
		"gfx900": gcn, "gfx906": gcn, "gfx908": gcn, "gfx90a": cdna, "gfx942": cdna, "gfx950": {8, 512, 8, 800, 160 << 10},
		"gfx1030": smallRDNA, "gfx1102": smallRDNA, "gfx1150": smallRDNA,
		"gfx1100": largeRDNA, "gfx1101": largeRDNA, "gfx1151": largeRDNA, "gfx1200": largeRDNA, "gfx1201": largeRDNA,
	}
)

func (u computeUnit) occupancy(k amdobj.Metadata, threads, ldsBytes int) Occupancy {
	waves := ceilDiv(threads, k.Wave)
	o := Occupancy{Waves: u.maxWaves, MaxWaves: u.maxWaves}
	limitGroups := func(name string, groups int) {
		if n := ceilDiv(groups*waves, simdsPerUnit); n < o.Waves {
			o.Waves, o.Limit = n, name
		}
	}
	limitWaves := func(name string, perSIMD int) { limitGroups(name, perSIMD*simdsPerUnit/waves) }
	limitWaves("workgroup size", u.maxWaves)
	limitWaves("VGPRs", u.vgprs/u.granule/ceilDiv(max(k.VGPRs, 1), u.granule))
	if u.sgprs > 0 {
		limitWaves("SGPRs", u.sgprs/max(k.SGPRs, 1))
	}
	if ldsBytes > 0 {
		limitGroups("LDS", u.ldsBytes/ldsBytes)
	}
	return o
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
