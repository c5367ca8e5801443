package ir

// dominance answers whether one block of a region dominates another. For each
// block asked about, it keeps what the entry reaches while avoiding that block.
type dominance map[*Block]map[*Block]bool

func (d *dominance) holds(above, below *Block) bool {
	if *d == nil {
		*d = dominance{}
	}
	reached, ok := (*d)[above]
	if !ok {
		reached = map[*Block]bool{}
		for work := []*Block{above.region.Entry()}; len(work) > 0; work = work[1:] {
			if b := work[0]; b != above && !reached[b] {
				reached[b] = true
				if b.last != nil {
					work = append(work, b.last.successors...)
				}
			}
		}
		(*d)[above] = reached
	}
	return !reached[below]
}
