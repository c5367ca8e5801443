package convir

import (
	"fmt"
	"math"
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// PrefetchMapOp defines convir.prefetch_map.
var PrefetchMapOp = signature.Define(ir.OpDef{
	Name:     "convir.prefetch_map",
	Doc:      "Brings a tensor map into its cache.",
	Example:  `"convir.prefetch_map"(%map) : (!convir.tensor_map) -> ()`,
	Operands: 1,
}, func(op *ir.Op) error { return signature.Operands(op, signature.Is(TensorMapType)) })

// PrefetchMap brings a tensor map into its cache.
func PrefetchMap(b *ir.Builder, tensorMap *ir.Value) {
	b.Create(PrefetchMapOp, ir.State{Operands: []*ir.Value{tensorMap}})
}

// TMACopy moves a box between a tensor map and workgroup memory. Its operands are the map, the
// place of the box, in a load the barrier, then `rank` coordinates and any im2col offsets.
type TMACopy struct {
	*ir.Op
	fixed int // operands before the coordinates
}

// TMALoadOp defines convir.tma_load.
var TMALoadOp = ir.DefineFamily(ir.OpDef{
	Name: "convir.tma_load",
	Doc: "Starts a copy of one box to workgroup memory, and counts its bytes on a barrier. " +
		"After the `rank` coordinates, an im2col load has an offset for each spatial dimension.",
	Example: `"convir.tma_load"(%map, %s, %i, %bar, %j, %x, %y) {rank = 2}` +
		` : (!convir.tensor_map, ` + exampleTile + `, ` + exampleBarrier + `, index, index) -> ()`,
	Operands: ir.Variadic,
}, func(op *ir.Op) TMACopy { return TMACopy{op, 5} })

// TMAStoreOp defines convir.tma_store.
var TMAStoreOp = ir.DefineFamily(ir.OpDef{
	Name:     "convir.tma_store",
	Doc:      "Starts a copy of one box from workgroup memory, clipped at the tensor's edges.",
	Example:  `"convir.tma_store"(%map, %s, %i, %x, %y) {rank = 2} : (!convir.tensor_map, ` + exampleTile + `, index, index) -> ()`,
	Operands: ir.Variadic,
}, func(op *ir.Op) TMACopy { return TMACopy{op, 3} })

// TMALoad starts a copy of the box at coords, fastest first. Only an im2col map takes offsets.
func TMALoad(b *ir.Builder, tensorMap *ir.Value, coords, offsets []*ir.Value, to, barrier Place) {
	operands := slices.Concat([]*ir.Value{tensorMap}, to.operands(), barrier.operands(), coords, offsets)
	b.Create(TMALoadOp, ir.State{Operands: operands, Attrs: ir.Attrs{"rank": number(len(coords))}})
}

// TMAStore starts a copy to the box at coords, fastest first.
func TMAStore(b *ir.Builder, tensorMap *ir.Value, coords []*ir.Value, from Place) {
	operands := append([]*ir.Value{tensorMap}, from.operands(coords...)...)
	b.Create(TMAStoreOp, ir.State{Operands: operands, Attrs: ir.Attrs{"rank": number(len(coords))}})
}

// Coords returns the position of the box, and the im2col offsets if there are any.
func (op TMACopy) Coords() (coords, offsets []*ir.Value) {
	rest, rank := op.Operands()[op.fixed:], op.IntAttr("rank")
	return rest[:rank], rest[rank:]
}

// Verify checks the number and the types of the operands.
func (op TMACopy) Verify() error {
	if err := signature.Range(op.Op, "rank", 1, maxMapRank, 1); err != nil {
		return err
	}
	rank, given := op.IntAttr("rank"), op.NumOperands()-op.fixed
	if im2col := op.Name() == "convir.tma_load" && rank > 2 && given == 2*rank-2; given != rank && !im2col {
		return fmt.Errorf("has %d coordinates and offsets, which does not fit a rank of %d", max(given, 0), rank)
	}
	kinds := []signature.Kind{signature.Is(TensorMapType), signature.Shared, signature.Index, signature.Shared, signature.Index}
	return signature.Operands(op.Op, append(kinds[:op.fixed], signature.Repeat(signature.Integer, given)...)...)
}

// BulkLoadOp defines convir.bulk_load. Its operands are the source, the destination, the barrier and the bytes.
var BulkLoadOp = signature.Define(ir.OpDef{
	Name: "convir.bulk_load",
	Doc:  "Starts a copy of consecutive bytes to workgroup memory, and counts them on a barrier. Addresses and count are multiples of 16.",
	Example: `"convir.bulk_load"(%m, %k, %s, %i, %bar, %j, %bytes)` +
		` : (memref<4096xf16>, index, ` + exampleTile + `, ` + exampleBarrier + `, index) -> ()`,
	Operands: 7,
}, func(op *ir.Op) error {
	index := signature.Index
	return signature.Operands(op, signature.Global, index, signature.Shared, index, signature.Shared, index, signature.Integer)
})

// BulkLoad starts a copy of consecutive bytes from global to workgroup memory.
func BulkLoad(b *ir.Builder, from, to, barrier Place, bytes *ir.Value) {
	b.Create(BulkLoadOp, ir.State{Operands: slices.Concat(from.operands(), to.operands(), barrier.operands(bytes))})
}

// BulkCommitOp defines convir.bulk_commit.
var BulkCommitOp = defineBare("convir.bulk_commit", "Closes a group of the `tma_store`s that the thread has started since the last one.")

// BulkCommit closes a group of stores.
func BulkCommit(b *ir.Builder) { b.Create(BulkCommitOp, ir.State{}) }

// BulkWaitOp defines convir.bulk_wait.
var BulkWaitOp = signature.Define(ir.OpDef{
	Name:    "convir.bulk_wait",
	Doc:     "Waits until at most `pending` groups of stores are unfinished; with `read`, only until the others have read their source.",
	Example: `"convir.bulk_wait"() {pending = 0, read} : () -> ()`,
}, func(op *ir.Op) error { return signature.Range(op, "pending", 0, math.MaxInt32, 1) })

// BulkWait waits until at most pending groups of stores are unfinished, or if read is set, still reading.
func BulkWait(b *ir.Builder, pending int, read bool) {
	b.Create(BulkWaitOp, ir.State{Attrs: ir.Attrs{"pending": number(pending), "read": signature.Flag(read)}})
}
