// Package lowering holds only tests. They take problems with known answers through every stage:
// by the interpreter, by upstream MLIR as a second judge, and as kernels on the simulator and the host.
package lowering
