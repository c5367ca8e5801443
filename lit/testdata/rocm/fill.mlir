// The values are those that rocMLIR's harness takes from glibc's rand.
// RUN: convir gen --operation gemm -m 1 -k 4 -n 2 -pi -pr | convir run --device interp
// RUN: convir gen --operation gemm -m 1 -k 4 -n 2 -t i8 -pi -prc | convir run
// RUN: convir gen --operation gemm -m 1 -k 4 -n 2 -rand 1 -pi -pr -pvr -pv | convir run --device interp
// RUN: convir gen --operation gemm -m 1 -k 4 -n 2 -rand 7 -rand_type float -rand_min -2 -rand_max 3 -rand_type_int_for_inputs 1 -pi | convir run --device interp
// RUN: convir gen --operation gemm -m 1 -k 4 -n 2 -rand 1 -rand_type float -rand_side input -pi | convir run --device interp
// RUN: convir gen --operation gemm -m 1 -k 4 -n 2 -rand none -pr | convir run --device interp

// Backward weight writes the first buffer, which uses up the first number.
// RUN: convir gen conv -n 1 -c 1 -k 1 -H 1 -W 3 -y 1 -x 1 -F 4 -rand 1 -pi -pr | convir run --device interp
