// Package intern provides an immutable list that compares with ==.
//
// Types and attributes are plain comparable values. Those that hold a sequence
// keep it in a List, so equal ones share storage and need no context to own them.
package intern

import (
	"iter"
	"slices"
	"unique"
)

const chunkLen = 6

// List is an immutable sequence. The zero List is empty.
type List[T comparable] struct{ head unique.Handle[chunk[T]] }

type chunk[T comparable] struct {
	items [chunkLen]T
	total int // items from this chunk to the end of the list
	rest  unique.Handle[chunk[T]]
}

// Of returns the list of items.
func Of[T comparable](items ...T) List[T] {
	var l List[T]
	for start := (len(items)+chunkLen-1)/chunkLen*chunkLen - chunkLen; start >= 0; start -= chunkLen {
		c := chunk[T]{total: len(items) - start, rest: l.head}
		copy(c.items[:], items[start:])
		l.head = unique.Make(c)
	}
	return l
}

// Len returns the number of items.
func (l List[T]) Len() int {
	if l == (List[T]{}) {
		return 0
	}
	return l.head.Value().total
}

// All yields the items in order.
func (l List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for at := l; at != (List[T]{}); {
			c := at.head.Value()
			for i := range min(c.total, chunkLen) {
				if !yield(c.items[i]) {
					return
				}
			}
			at.head = c.rest
		}
	}
}

// Slice returns the items in a new slice.
func (l List[T]) Slice() []T { return slices.AppendSeq(slices.Grow([]T(nil), l.Len()), l.All()) }
