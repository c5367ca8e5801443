package schedule

import (
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
)

// Tile is one block's share of a problem.
type Tile struct {
	// Origin has the batch and the split set, and all other loops at 0.
	Origin         []affine.Expr
	Part, Row, Col affine.Expr // the part of a split reduction, and the place among the tiles
}

// TileAt returns the tile of that number. Neighbours differ along the shorter side, so they share the larger factor in cache.
func (p *Problem) TileAt(k *kernel.Builder, number affine.Expr, tilesM, tilesN int) Tile {
	at := affine.Delinearize(number, []int{p.Splits.Len(), max(tilesM, tilesN), p.Batch.Len(), min(tilesM, tilesN)})
	for i := range at {
		at[i] = k.Opaque(at[i])
	}
	tile := Tile{Origin: p.Splits.Spread(p.Batch.Spread(p.Origin(), at[2]), at[0]), Part: at[0], Row: at[1], Col: at[3]}
	if tilesM < tilesN {
		tile.Row, tile.Col = tile.Col, tile.Row
	}
	return tile
}
