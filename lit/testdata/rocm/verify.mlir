// Generated kernels pass on simulated chips and on the host.
// RUN: convir gen --arch gfx942 -t f16 --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 -g 2 --padding_h 1 -pv | convir driver -c | convir run --device sim:gfx942
// RUN: convir gen --arch gfx1201 -t i8 --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 --in_layout gnhwc -g 2 -pv -rand 1 | convir driver -c | convir run --device sim:gfx1201
// RUN: convir gen --operation conv_bwd_data --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 --conv_stride_h 3 --conv_stride_w 2 -pv -rand 1 -rand_type float | convir run --device cpu
// RUN: convir gen --operation conv_bwd_weight -t bf16 --batchsize 2 --in_channels 4 --out_channels 6 --in_h 8 --in_w 7 --fil_h 3 --fil_w 2 --out_layout 01ngk -pv_with_gpu -rand 1 | convir run --device cpu
// RUN: convir gen --operation gemm --arch gfx908 -t bf16 -g 2 -m 16 -n 20 -k 70 --transA --transC -pv -rand 1 -rand_type float --kernel-repeats 2 \
// RUN:   | convir driver -c | convir run --device sim:gfx908
// RUN: convir gen --operation attention -g 2 -seq_len_q 9 -seq_len_k 20 -head_dim_qk 8 -head_dim_v 5 --transK --with-attn-scale --with-attn-bias \
// RUN:   -pv -rand 1 -rand_type float | convir run --device cpu
// RUN: convir gen --operation attention --arch gfx942 -t f16 --num_heads_q 4 --num_heads_kv 2 -seq_len_q 4 -seq_len_k 16 -head_dim_qk 16 -head_dim_v 16 \
// RUN:   -pv -rand 1 -rand_type float -RMS_threshold 0.002 | convir driver -c | convir run --device sim:gfx942
