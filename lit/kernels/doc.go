// Package kernels tests the whole compiler: it draws random, ragged problems, builds
// each under the plans of every schedule that applies, runs them, and compares with the formulas.
//
// By default a short sweep runs on the simulator and the cpu. Flags make it longer, or move it to a GPU:
//
//	go test ./lit/kernels -run Sweep -v -devices cuda -problems 400 -pairs 100 -large
//
// A failure prints the flags that repeat it.
package kernels
