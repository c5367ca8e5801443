package bounds

import (
	"sync"

	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir/eval"
)

// strided returns the array of that shape which lies in source at offset, under strides.
func strided(source Spans, offset int, shape, strides []int) Spans {
	return func(position int) Span { return source(offset + eval.Offset(position, shape, strides)) }
}

func extract(source Spans, shape []int, w tensor.Window) Spans {
	offset, strides := w.Place(eval.RowMajor(shape))
	return strided(source, offset, w.Sizes, strides)
}

// insert returns whole, of that shape, with part in its window.
func insert(part, whole Spans, shape []int, w tensor.Window) Spans {
	strides := eval.RowMajor(w.Sizes)
	return func(position int) Span {
		inner, rest := 0, position
		for d := len(shape) - 1; d >= 0; d-- {
			i := rest%shape[d] - w.Offsets[d]
			rest /= shape[d]
			if step := w.Steps[d]; step != 1 {
				if i%step != 0 {
					return whole(position)
				}
				i /= step
			}
			if i < 0 || i >= w.Sizes[d] {
				return whole(position)
			}
			inner += i * strides[d]
		}
		return part(inner)
	}
}

// remember keeps what compute gives, up to a limit, after which it starts afresh.
func remember(compute Spans) Spans {
	const shards, perShard = 61, 1 << 15
	var memo [shards]struct {
		sync.Mutex
		spans map[int]Span
	}
	return func(position int) Span {
		shard := &memo[position/1024%shards]
		shard.Lock()
		span, known := shard.spans[position]
		shard.Unlock()
		if known {
			return span
		}
		span = compute(position)
		shard.Lock()
		defer shard.Unlock()
		if shard.spans == nil || len(shard.spans) == perShard {
			shard.spans = map[int]Span{}
		}
		shard.spans[position] = span
		return span
	}
}
