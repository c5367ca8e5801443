package amdsim

// shape is the size of a matrix instruction: D (m x n) = A (m x k) x B (k x n) + C, with m = n = tile.
type shape struct {
	tile, k   int
	inputBits int
	sumBits   int
}

// layout says where a matrix instruction keeps its matrices. An element's
// position counts along the lane's registers, from the lowest bits of the first.
type layout struct {
	// input locates A[i][k], and also B[k][i].
	input func(i, k int) (lane, element int)
	// output locates D[row][col], and also C.
	output func(row, col int) (lane, element int)
	// mirrored says that the upper half of the wave must hold a copy of the inputs.
	mirrored bool
}

// layoutOf returns a shape's layout on a generation of chips.
func layoutOf(generation int, s shape) layout {
	switch generation {
	case 11:
		return layout{
			input:    func(i, k int) (int, int) { return i, k },
			output:   func(row, col int) (int, int) { return row%2*16 + col, row / 2 },
			mirrored: true,
		}
	case 12:
		// The halves of the wave take turns at 64 bits of k.
		return layout{input: dealt(16, 2, 64/s.inputBits).transposed, output: dealt(16, 2, 8)}
	}
	groups, rows := maxLanes/s.tile, 4
	if s.sumBits == 64 {
		rows = 1
	}
	return layout{input: dealt(s.tile, groups, s.k/groups).transposed, output: dealt(s.tile, groups, rows)}
}

type placement func(row, col int) (lane, element int)

// dealt gives each column to one lane in every group of lanes, and deals runs of rows to the groups in turn.
func dealt(width, groups, run int) placement {
	return func(row, col int) (lane, element int) {
		turn := row / run
		return turn%groups*width + col, turn/groups*run + row%run
	}
}

func (p placement) transposed(row, col int) (lane, element int) { return p(col, row) }
