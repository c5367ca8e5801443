// What the flags come to.
// RUN: convir gen --arch gfx942 --num_cu 228 -t fp8_bf8 --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 --padding_h 1 --padding_w_r 2 --dilation_w 2
// RUN: convir gen --operation conv_bwd_data -t f16 --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 -g 2 --conv_stride_h 2 --fil_layout gkyxc --in_layout nhwc --out_layout nhwgk
// RUN: convir gen --operation conv_bwd_weight --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 --fil_layout gkc012 --in_d 5 --fil_d 4 --perf_config plain
// RUN: convir gen --operation gemm -t i8 -to i8 -p --transB=true
// RUN: convir gen --operation attention -t bf16 -g 2 --num_heads_q 2 -seq_len_q 5 -seq_len_k 7 -head_dim_qk 4 -head_dim_v 3 --transK --with-attn-scale --causal=false
// RUN: convir gen ./bin/MIOpenDriver convfp16 -n 1 -c 8 -H 4 -W 4 -k 6 -u 2 -v 2 -m trans -F 1 -t 1 --arch gfx90a:sramecc+:xnack- -pv -rand 3 -RMS_threshold 0.01
// RUN: convir gen --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 --fil_h 11 --padding_w 1 --padding_w_l 2 2>&1
