package verify

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/internal/parallel"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// scanChunk is the number of elements that one goroutine scans at a time.
const scanChunk = 1 << 16

// reader returns a fast function for the element at an offset in a buffer of elem.
func reader(elem ir.Type) func(data []byte, offset int) float64 {
	switch {
	case elem == ir.F32:
		return func(data []byte, offset int) float64 {
			return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*offset:])))
		}
	case ir.Bytes(elem) > 2:
		return func(data []byte, offset int) float64 { return ir.Load(elem, data, offset).Number(elem) }
	}
	table := make([]float32, 1<<(8*ir.Bytes(elem)))
	for bits := range table {
		table[bits] = float32(ir.Decode(elem, uint64(bits)).Number(elem))
	}
	if ir.Bytes(elem) == 1 {
		return func(data []byte, offset int) float64 { return float64(table[data[offset]]) }
	}
	return func(data []byte, offset int) float64 {
		return float64(table[binary.LittleEndian.Uint16(data[2*offset:])])
	}
}

// locator returns the inverse of a.Offset, which gives false for a gap between elements.
func locator(a array.Array) func(offset int) (position int, ok bool) {
	dims := make([]int, len(a.Shape))
	for d := range dims {
		dims[d] = d
	}
	slices.SortFunc(dims, func(d, e int) int { return a.Strides[e] - a.Strides[d] })
	steps := eval.RowMajor(a.Shape)
	return func(offset int) (position int, ok bool) {
		for _, d := range dims {
			if a.Strides[d] > 0 {
				i := min(offset/a.Strides[d], a.Shape[d]-1)
				position, offset = position+i*steps[d], offset-i*a.Strides[d]
			}
		}
		return position, offset == 0
	}
}

// suspects returns the positions, at most limit, at which got differs most from another
// kernel's result. It only points: the reference judges, so no fault of the other kernel can fail got.
func suspects(got, other array.Array, limit int) []int {
	type suspect struct {
		position int
		score    float64
	}
	keepWorst := func(list []suspect) []suspect {
		slices.SortFunc(list, func(a, b suspect) int { return cmp.Or(cmp.Compare(b.score, a.score), a.position-b.position) })
		return list[:min(limit, len(list))]
	}
	var (
		read, locate = reader(got.Elem), locator(got)
		unit, noise  = resolution(other, read)
		size         = ir.Bytes(got.Elem)
		mutex        sync.Mutex
		worst        []suspect
	)
	parallel.Chunks(got.Len, scanChunk, func(from, to int) {
		if bytes.Equal(got.Data[from*size:to*size], other.Data[from*size:to*size]) {
			return
		}
		var found []suspect
		bar := 1.0 // one unit in the last place is no cause for suspicion
		for offset := from; offset < to; offset++ {
			x, y := read(got.Data, offset), read(other.Data, offset)
			if x == y || math.IsNaN(x) && math.IsNaN(y) {
				continue
			}
			score := math.Abs(x-y) / (unit*math.Abs(y) + noise)
			if score <= bar {
				continue
			}
			if position, ok := locate(offset); ok {
				if math.IsNaN(score) {
					score = math.Inf(1)
				}
				if found = append(found, suspect{position, score}); len(found) == 4*limit {
					found = keepWorst(found)
					bar = found[limit-1].score
				}
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		worst = keepWorst(append(worst, found...))
	})
	positions := make([]int, len(worst))
	for i, s := range worst {
		positions[i] = s.position
	}
	return positions
}

// resolution returns the relative size of a's last place, and the scale of what the order of an f32 sum does to a typical element.
func resolution(a array.Array, read func([]byte, int) float64) (unit, noise float64) {
	t, ok := a.Elem.(ir.FloatType)
	if !ok {
		return 0, 0.5
	}
	const looks = 1024
	random := rand.New(rand.NewPCG(0, 0))
	var magnitudes []float64
	for range min(looks, a.Len) {
		if x := math.Abs(read(a.Data, random.IntN(a.Len))); x > 0 && !math.IsInf(x, 0) {
			magnitudes = append(magnitudes, x)
		}
	}
	unit = math.Ldexp(1, -t.MantissaBits())
	if slices.Sort(magnitudes); len(magnitudes) > 0 {
		noise = magnitudes[len(magnitudes)/2] * min(unit, 0x1p-23) * 16
	}
	return unit, noise
}

// poisoned returns how many elements hold nothing but poison in each of the runs, and the positions of up to limit of them.
func poisoned(runs []array.Array, limit int, isGap func(position int) bool) (count int, positions []int) {
	var (
		first, size = runs[0], ir.Bytes(runs[0].Elem)
		locate      = locator(first)
		mutex       sync.Mutex
	)
	pattern := bytes.Repeat([]byte{poison(0)}, size)
	parallel.Chunks(first.Len, scanChunk, func(from, to int) {
		var found []int
		for offset := from; offset < to; offset++ {
			skip := bytes.Index(first.Data[offset*size:to*size], pattern)
			if skip < 0 {
				break
			}
			if offset += skip / size; isPoison(runs, offset) {
				if position, ok := locate(offset); ok && !isGap(position) {
					found = append(found, position)
				}
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		count += len(found)
		positions = append(positions, found[:min(limit, len(found))]...)
		slices.Sort(positions)
		positions = positions[:min(limit, len(positions))]
	})
	return count, positions
}

func isPoison(runs []array.Array, offset int) bool {
	size := ir.Bytes(runs[0].Elem)
	for run, a := range runs {
		if slices.ContainsFunc(a.Data[offset*size:][:size], func(b byte) bool { return b != poison(run) }) {
			return false
		}
	}
	return true
}

// poison returns the byte that fills the results before each of two runs. The first is NaN in most float
// formats; an element that holds it is unwritten only if it holds the second after another run.
func poison(run int) byte { return [...]byte{0xff, 0x7b}[run] }
