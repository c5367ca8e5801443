// Tuning keys are written as rocMLIR writes them, and a convolution's is a problem again.
// RUN: convir gen --arch gfx90a --num_cu 104 --emit-tuning-key -t f16 --batchsize 4 --in_channels 8 --out_channels 16 \
// RUN:   --in_h 9 --in_w 7 --fil_h 3 --fil_w 2 --padding_h 1 --conv_stride_w 2 -g 2 --in_layout nhwgc
// RUN: convir gen --arch gfx942 --num_cu 304 --emit-tuning-key -p -t bf8 | convir gen --arch gfx942 --num_cu 228 --num_chiplets 6 --emit-tuning-key -
// RUN: convir gen --arch gfx90a --num_cu 104 --emit-tuning-key -p --operation conv_bwd_data --fil_layout gk0c
// RUN: convir gen --arch gfx90a --num_cu 104 --emit-tuning-key -p --operation gemm -t i8 --transB
// RUN: convir gen --arch gfx90a --num_cu 104 --emit-tuning-key -p --operation attention --transK
