package cpu

// The core that the cost model assumes. Times are in cycles.
const (
	cycleSeconds     = 1 / 3e9
	productsPerCycle = 2
	productLatency   = 4

	nearBytes, nearWays = 32 << 10, 8 // the first-level cache
	pageBytes           = 4 << 10     // after which its sets repeat
	lineBytes           = 64

	handOffCycles = 1500
)

// These were fitted to the times of plans on one processor; see docs/cpu.md.
var (
	// What an instruction takes if its kind is the busiest, and what a load and a loop's step take in any case.
	loadCycles    = 0.4
	otherCycles   = 0.3
	loadDrag      = 0.03
	loopDrag      = 0.15
	spillCycles   = 0.5
	straddleLoads = 0.8

	tileCycles      = 12.0
	blockCycles     = 30.0
	storeCycles     = 1.0
	transposeCycles = 4.0
	scatterCycles   = 1.5

	copyCycles     = 1.5
	copyRowCycles  = 4.0
	copyMissCycles = 1.0

	// Bytes a cycle from the second-level cache and from beyond it, and the part of the former that a block can count on.
	middleRate     = 50.0
	farRate        = 22.0
	copyRate       = 20.0
	cacheShare     = 0.7
	shortRunBytes  = 100.0
	shortTileBytes = 20.0
	trafficDrag    = 0.1

	// Slowdowns from addresses that compete for sets of the cache.
	crowdedRows    = 0.3
	crowdedSteps   = 0.02
	stridedSteps   = 0.02
	spareRegisters = 1.5
)
