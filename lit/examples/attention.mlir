// softmax(Q x K) x V for two heads: several kernels, which pass the scores through a workspace.
func.func @main(%q: !migraphx.shaped<2x48x16xf32, 768x16x1>,
                %k: !migraphx.shaped<2x16x48xf32, 768x1x16>,
                %v: !migraphx.shaped<2x48x16xf32, 768x16x1>) -> !migraphx.shaped<2x48x16xf32, 768x16x1> {
  %scores = migraphx.dot %q, %k : <2x48x16xf32, 768x16x1>, <2x16x48xf32, 768x1x16> -> <2x48x48xf32, 2304x48x1>
  %weights = migraphx.softmax %scores {axis = 2 : i64} : <2x48x48xf32, 2304x48x1> -> <2x48x48xf32, 2304x48x1>
  %y = migraphx.dot %weights, %v : <2x48x48xf32, 2304x48x1>, <2x48x16xf32, 768x16x1> -> <2x48x16xf32, 768x16x1>
  return %y : !migraphx.shaped<2x48x16xf32, 768x16x1>
}
