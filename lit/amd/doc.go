// Package amd tests what can be known of AMD kernels without a card: their
// results on the simulator for every target, and the counts in their reports.
//
// The acceptance cases run when CONVIR_SHARED names a folder that has them. This rewrites the table in docs/amd.md:
//
//	go test ./lit/amd -run Layers -update
package amd
