// RUN: convir run --device cpu --verify %S/Inputs/train.log
// RUN: convir run --device cpu --verify MIOpenDriver conv -n 2 -c 4 -H 5 -W 5 -k 6 -u 2 -v 2 -Y 1 -g 2 -m trans -I NHWC -F 0
// RUN: convir run --device sim:gfx942 --verify convfp8 -n 1 -c 16 -H 4 -W 4 -k 16 -f GN01C -I 01NGC -O N01GC
// RUN: not convir run --device interp conv -n 2 --pad_val 1 2>&1
