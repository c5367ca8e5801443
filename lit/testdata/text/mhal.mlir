// RUN: convir-opt %s --verify-roundtrip

func.func private @pair(f32 {mhal.read_access}) -> (f32, f32) attributes {mhal.targets = [#mhal.kernel_pkg<GPU = "gfx942" : f [1, 2]>]}
func.func private @nothing()

func.func @wrapper(%x: f32) -> f32 {
  %first = mhal.launch @nothing () : ()
  %second, %y:2 = mhal.launch @pair [%first] (%x) : (f32) -> (f32, f32)
  mhal.await %second : !mhal.token
  return %y#1 : f32
}
