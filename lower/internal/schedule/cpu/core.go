package cpu

// The core that the cost model assumes. The width and number of its registers and the size of its second-level cache
// come from the target. Times are in cycles, and serve only to rank plans.
const (
	cycleSeconds     = 1 / 3e9
	productsPerCycle = 2
	productLatency   = 4

	nearBytes, nearWays = 32 << 10, 8 // the first-level cache
	pageBytes           = 4 << 10     // after which its sets repeat
	lineBytes           = 64
)

// Instructions.
const (
	loadCycles, otherCycles = 0.4, 0.3   // each, where its kind is the busiest
	loadDrag, loopDrag      = 0.03, 0.15 // what a load and a loop's step take even behind the products
	straddleLoads           = 0.8        // added for a vector that may lie across two cache lines

	spareRegisters = 1.5 // that LLVM needs beside the sums and the factor that stays
	spillCycles    = 0.5
)

// What each tile, block and launch costs besides its products, and each vector besides its epilogue.
const (
	tileCycles, blockCycles, handOffCycles = 12, 30, 1500

	storeCycles     = 1.0
	transposeCycles = 4.0
	scatterCycles   = 1.5 // for each element
)

// Filling a stage.
const (
	copyCycles, copyRowCycles = 1.5, 4.0 // for each vector, and each row of them
	copyMissCycles            = 1.0      // added for each vector of a stage that outgrows the first-level cache
)

// Traffic.
const (
	// Bytes a cycle: from the second-level cache, from beyond it, and from there into a stage, which no arithmetic hides.
	middleRate, farRate, copyRate = 50.0, 22.0, 20.0

	cacheShare  = 0.7 // the part of the second-level cache that a block can count on
	trafficDrag = 0.1 // the part of the traffic's time that shows even behind the arithmetic

	// The bytes that starting a run of memory is worth, for a block and for a tile.
	shortRunBytes, shortTileBytes = 100.0, 20.0
)

// Slowdowns from an image that is read in place.
const (
	crowdedRows  = 0.3  // a tile's rows compete for sets of the first-level cache
	crowdedSteps = 0.02 // the reduction's steps do
	stridedSteps = 0.02 // each step starts a new cache line
)
