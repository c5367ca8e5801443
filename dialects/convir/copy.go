package convir

import (
	"fmt"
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

// TMACopy moves a box from a tensor map to workgroup memory. Its operands are the map, the
// places of the box and of the barrier, then `rank` coordinates and any im2col offsets.
type TMACopy struct{ *ir.Op }

const operandsBeforeCoords = 5

// TMALoadOp defines convir.tma_load.
var TMALoadOp = ir.Define[TMACopy](ir.OpDef{
	Name: "convir.tma_load",
	Doc: "Starts a copy of one box to workgroup memory, and counts its bytes on a barrier. " +
		"After the `rank` coordinates, an im2col load has an offset for each spatial dimension.",
	Example: `"convir.tma_load"(%map, %s, %i, %bar, %j, %x, %y) {rank = 2}` +
		` : (!convir.tensor_map, ` + exampleTile + `, ` + exampleBarrier + `, index, index) -> ()`,
	Operands: ir.Variadic,
})

// TMALoad starts a copy of the box at coords, fastest first. Only an im2col map takes offsets.
func TMALoad(b *ir.Builder, tensorMap *ir.Value, coords, offsets []*ir.Value, to, barrier Place) {
	operands := slices.Concat([]*ir.Value{tensorMap}, to.operands(), barrier.operands(), coords, offsets)
	b.Create(TMALoadOp, ir.State{Operands: operands, Attrs: ir.Attrs{"rank": number(len(coords))}})
}

// Coords returns the position of the box, and the im2col offsets if there are any.
func (op TMACopy) Coords() (coords, offsets []*ir.Value) {
	rest, rank := op.Operands()[operandsBeforeCoords:], op.IntAttr("rank")
	return rest[:rank], rest[rank:]
}

// Verify checks the number and the types of the operands.
func (op TMACopy) Verify() error {
	if err := signature.Range(op.Op, "rank", 1, maxMapRank, 1); err != nil {
		return err
	}
	rank, given := op.IntAttr("rank"), op.NumOperands()-operandsBeforeCoords
	if im2col := rank > 2 && given == 2*rank-2; given != rank && !im2col {
		return fmt.Errorf("has %d coordinates and offsets, which does not fit a rank of %d", max(given, 0), rank)
	}
	kinds := []signature.Kind{signature.Is(TensorMapType), signature.Shared, signature.Index, signature.Shared, signature.Index}
	return signature.Operands(op.Op, append(kinds, signature.Repeat(signature.Integer, given)...)...)
}
