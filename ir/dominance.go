package ir

import "slices"

// dominance holds the dominator trees of the regions asked about so far.
type dominance map[*Block]*treeNode

// treeNode is a block that its region's entry reaches.
type treeNode struct {
	finished     int // its place in a depth-first search's postorder
	predecessors []*treeNode
	dominator    *treeNode // the nearest
	// In a preorder of the tree, the nodes that this one dominates are size many, from first on.
	first, size int
}

// holds reports whether every path to below goes through above, a block of the same region.
func (d dominance) holds(above, below *Block) bool {
	if entry := above.region.Entry(); d[entry] == nil {
		nodes := d.search(entry)
		findDominators(nodes)
		numberTree(nodes)
	}
	a, b := d[above], d[below]
	return b == nil || a != nil && a.first <= b.first && b.first < a.first+a.size
}

// search adds what entry reaches, and returns it in reverse postorder.
func (d dominance) search(entry *Block) (nodes []*treeNode) {
	type visit struct {
		node *treeNode
		left []*Block
	}
	start := func(b *Block) visit {
		if d[b] = (&treeNode{}); b.last == nil {
			return visit{node: d[b]}
		}
		return visit{d[b], b.last.successors}
	}
	for stack := []visit{start(entry)}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if len(top.left) == 0 {
			top.node.finished = len(nodes)
			nodes, stack = append(nodes, top.node), stack[:len(stack)-1]
			continue
		}
		from, next := top.node, top.left[0]
		if top.left = top.left[1:]; d[next] == nil {
			stack = append(stack, start(next))
		}
		d[next].predecessors = append(d[next].predecessors, from)
	}
	slices.Reverse(nodes)
	return nodes
}

// findDominators is the iterative algorithm of Cooper, Harvey and Kennedy.
func findDominators(nodes []*treeNode) {
	nodes[0].dominator = nodes[0]
	for changed := true; changed; {
		changed = false
		for _, n := range nodes[1:] {
			var nearest *treeNode
			for _, p := range n.predecessors {
				if p.dominator != nil {
					nearest = commonDominator(p, nearest)
				}
			}
			n.dominator, changed = nearest, changed || n.dominator != nearest
		}
	}
}

func commonDominator(a, b *treeNode) *treeNode {
	for b != nil && a != b {
		if a.finished < b.finished {
			a = a.dominator
		} else {
			b = b.dominator
		}
	}
	return a
}

// numberTree relies on each node coming after its dominator.
func numberTree(nodes []*treeNode) {
	for _, n := range slices.Backward(nodes[1:]) {
		n.first = 1 + n.dominator.size // for now, counted from the dominator
		n.size++
		n.dominator.size += n.size
	}
	nodes[0].size++
	for _, n := range nodes[1:] {
		n.first += n.dominator.first
	}
}
