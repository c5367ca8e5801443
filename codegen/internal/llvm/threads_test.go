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

// The first time round, no store is on its way to the barrier, and LLVM is tempted to drop the wait. The workgroup has two waves.
func TestBarrierAtTheHeadOfALoop(t *testing.T) {
	const text = `%zero = arith.constant 0 : index
		%one = arith.constant 1 : index
		%last = arith.constant 63 : index
		%turns = arith.constant 101 : index
		%tile = memref.view %shared[%zero][] : memref<4096xi8, #gpu.address_space<workgroup>> to TILE
		%mirror = arith.subi %last, %i : index
		vector.store %x, %tile[%i] : TILE, X
		gpu.barrier
		scf.for %turn = %zero to %turns step %one {
			gpu.barrier
			%other = vector.load %tile[%mirror] : TILE, X
			gpu.barrier
			%early = arith.cmpi ult, %turn, %i : index
			scf.if %early {
				vector.store %other, %out[%i] : memref<64xi32>, X
			}
			vector.store %other, %tile[%i] : TILE, X
		}
		%r = vector.load %tile[%i] : TILE, X`
	reverse := fromOthers(strings.ReplaceAll(text, "TILE", "memref<64xi32, #gpu.address_space<workgroup>>"), ir.I32, 1, func(thread int) int { return 63 - thread })
	testOn(t, "sim:gfx1030,sim:gfx1100,sim:gfx1201", []kernel{reverse})
}
