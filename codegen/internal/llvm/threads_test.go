package llvm_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
)

// fromOthers returns a kernel in which each thread ends up with the row of the thread that source names.
func fromOthers(text string, elem ir.Type, lanes int, source func(thread int) int) kernel {
	k := rowwise(text, elem, elem, lanes, func(_ int, x []ir.Scalar) []ir.Scalar { return x })
	for thread := range blockThreads {
		copy(k.want.values[thread*lanes:], k.inputs[0].values[source(thread)*lanes:][:lanes])
	}
	return k
}

func TestThreadsExchangeData(t *testing.T) {
	const width, offset = 32, 5
	shuffles := []struct {
		mode string
		lane func(self int) int
	}{
		{"xor", func(self int) int { return self ^ offset }}, {"idx", func(int) int { return offset }},
		{"up", func(self int) int { return self - offset }}, {"down", func(self int) int { return self + offset }},
	}
	var kernels []kernel
	forEachLayout(func(elem ir.Type, n int) {
		// Only the first 32 threads take part: they are one wave, or its first half, on every target.
		for _, shuffle := range shuffles {
			text := fmt.Sprintf(`%%offset = arith.constant %d : i32
				%%width = arith.constant %d : i32
				%%limit = arith.index_cast %%width : i32 to index
				%%inside = arith.cmpi ult, %%i, %%limit : index
				%%r = scf.if %%inside -> ( X) {
					%%other, %%valid = gpu.shuffle %s %%x, %%offset, %%width : X
					scf.yield %%other : X
				} else {
					scf.yield %%x : X
				}`, offset, width, shuffle.mode)
			kernels = append(kernels, fromOthers(text, elem, n, func(thread int) int {
				if lane := shuffle.lane(thread); thread < width && lane >= 0 && lane < width {
					return lane
				}
				return thread
			}))
		}
		tile := strings.NewReplacer("TILE", fmt.Sprintf("memref<%dxELEM, #gpu.address_space<workgroup>>", blockThreads*n))
		kernels = append(kernels, fromOthers(tile.Replace(`%zero = arith.constant 0 : index
			%last = arith.constant 63 : index
			%tile = memref.view %shared[%zero][] : memref<4096xi8, #gpu.address_space<workgroup>> to TILE
			vector.store %x, %tile[%from] : TILE, X
			gpu.barrier
			%mirror = arith.subi %last, %i : index
			%at = arith.muli %mirror, %lanes : index
			%r = vector.load %tile[%at] : TILE, X`), elem, n, func(thread int) int { return 63 - thread }))
	})
	gpus := slices.DeleteFunc(strings.Split(*deviceNames, ","), func(name string) bool { return strings.HasPrefix(name, "cpu") })
	testOn(t, strings.Join(gpus, ","), kernels)
}
