// Package direct has the GPU schedules for convolutions in which an input meets
// too few filters to fill a matrix tile: depthwise ones, and the weight gradients of narrow groups.
//
// All of them see a problem as a stencil, whose image is any formula of a channel and a position.
package direct
