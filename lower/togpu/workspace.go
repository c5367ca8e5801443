package togpu

import (
	"cmp"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
)

const workspaceAlignment = 256

// slot is the place of a temporary in the workspace, from the first step that touches it to the last.
type slot struct {
	buffer      *fuse.Buffer
	first, last int
	offset      int
}

// planWorkspace gives each temporary the lowest offset that is free for as long as it lives.
func planWorkspace(steps []step, given []*fuse.Buffer) (slots []*slot, bytes int) {
	of := map[*fuse.Buffer]*slot{}
	for i, s := range steps {
		for _, p := range s.Params {
			if p.Buffer.Literal != nil || slices.Contains(given, p.Buffer) {
				continue
			}
			if of[p.Buffer] == nil {
				of[p.Buffer] = &slot{buffer: p.Buffer, first: i}
				slots = append(slots, of[p.Buffer])
			}
			of[p.Buffer].last = i
		}
	}
	// What a setup step leaves must outlast the call, so it is placed first and never freed.
	for _, s := range slots {
		if s.buffer.Constant {
			s.first, s.last = -1, len(steps)
		}
	}
	slices.SortStableFunc(slots, func(a, b *slot) int { return cmp.Compare(a.first, b.first) })
	var live []*slot // by offset
	for _, s := range slots {
		live = slices.DeleteFunc(live, func(other *slot) bool { return other.last < s.first })
		at := 0
		for ; at < len(live) && s.offset+s.buffer.Bytes() > live[at].offset; at++ {
			s.offset = affine.RoundUp(live[at].offset+live[at].buffer.Bytes(), workspaceAlignment)
		}
		live, bytes = slices.Insert(live, at, s), max(bytes, s.offset+s.buffer.Bytes())
	}
	return slots, bytes
}
