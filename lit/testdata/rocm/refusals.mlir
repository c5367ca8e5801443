// RUN: not convir gen --batchsize 2 --in_h 4 2>&1
// RUN: not convir gen -p -g 3 2>&1
// RUN: not convir gen -p --out_h 29 2>&1
// RUN: not convir gen -p --in_layout nchww 2>&1
// RUN: not convir gen --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 --in_d 4 2>&1
// RUN: not convir gen -p -t f17 2>&1
// RUN: not convir gen -p -tf f16 2>&1
// RUN: not convir gen -p --operation conv_gemm 2>&1
// RUN: not convir gen -p --operation attention --causal 2>&1
// RUN: not convir gen -p -pv -rand_min_int 5 -rand_max_int 4 2>&1
// RUN: not convir gen -p --emit-tuning-key 2>&1
// RUN: not convir gen convfp16 -n 4 2>&1
// RUN: not convir gen --clone-harness -fut g %s 2>&1
// RUN: convir gen --clone-harness %s | not convir gen --clone-harness -fut f - 2>&1
// RUN: not convir driver --kernel-pipeline=tosa %s 2>&1
// RUN: not convir driver --kernel-pipeline=gpu %s 2>&1
// RUN: not convir driver -c --targets gfx942,gfx90a %s 2>&1
// RUN: convir driver --kernel-pipeline=gpu --arch gfx942 %s | not convir driver -c --arch gfx90a 2>&1
// RUN: convir gen -p --arch gfx942 --perf_config v3:64,64,8,32,32,4,1,1,2,1,1 | not convir driver --kernel-pipeline=applicability -o %t
// RUN: convir gen -pr %s | not convir run --output %t 2>&1
// RUN: convir gen --clone-harness -arch gfx942 %s | convir driver -c | not convir run 2>&1
func.func @f(%x: !migraphx.shaped<2xf32, 1>) -> !migraphx.shaped<2xf32, 1> {
  %y = migraphx.relu %x : <2xf32, 1> -> <2xf32, 1>
  return %y : !migraphx.shaped<2xf32, 1>
}
