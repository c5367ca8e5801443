// Command convir-opt reads MLIR text, runs passes on it and prints the result. It takes mlir-opt's flags.
package main

import "github.com/convir/convir/tools/opt"

func main() { opt.Standard("convir-opt").Main() }
