package verify

import (
	"math/rand/v2"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

// Budgets for the reference, in runs of a linalg body: about one for each term of a sum.
const (
	wholeBudget  = 1 << 23 // a function within this has every element compared
	sampleBudget = 1 << 22

	wholeElements             = 1 << 20
	leastAnchors, mostAnchors = 8, 4096
	mostSampled               = 8192
	leastSuspects             = 4
	mostSuspects              = 256
)

// sample is the positions of a result that are always compared with the reference.
type sample struct {
	positions []int
	// run is the number of consecutive entries that share most of their work, such as one row's softmax.
	run int
	// suspects is how many more positions the budget allows for.
	suspects int
}

func everything(count int) sample {
	positions := make([]int, count)
	for i := range positions {
		positions[i] = i
	}
	return sample{positions: positions, run: 64}
}

// drawSample picks as many positions as the budget allows, given the work that computing one takes.
// The first and last are among them, and half of the others lie on some border.
func drawSample(shape []int, work func(position int) int) sample {
	count := affine.Product(shape)
	if count < 2 {
		return everything(count)
	}
	row, steps := shape[len(shape)-1], eval.RowMajor(shape)
	middle := 0
	for d, size := range shape {
		middle += (size - 1) / 2 * steps[d]
	}
	first, neighbour := max(work(middle), 1), max(work(middle+1), 1)
	anchors := min(max(sampleBudget/first, leastAnchors), mostAnchors)
	s := sample{
		run:      max(min(first/neighbour/4, row, mostSampled/anchors), 1),
		suspects: min(max(sampleBudget/first/4, leastSuspects), mostSuspects),
	}
	if anchors*s.run >= count {
		return everything(count)
	}
	random := rand.New(rand.NewPCG(1, uint64(count)))
	for anchor := range anchors {
		position := 0
		for d, size := range shape {
			i := random.IntN(size)
			if anchor%2 == 0 && random.IntN(2) == 0 {
				i = random.IntN(2) * (size - 1)
			}
			position += i * steps[d]
		}
		if anchor < 2 {
			position = anchor * (count - 1)
		}
		for i := range s.run {
			s.positions = append(s.positions, position-position%row+(position+i)%row)
		}
	}
	return s
}
