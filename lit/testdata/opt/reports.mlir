// RUN: convir-opt --show-dialects
// RUN: convir-opt --help | grep -e --cse -e rock-hints -e --pass-pipeline
// RUN: convir-opt %s --allow-unregistered-dialect --cse --migraphx-to-linalg --cse --mlir-timing -o %t 2>&1 \
// RUN:   | sed -E 's/ *[0-9]+\.[0-9]+/ N/g'
// RUN: not convir-opt %s 2>&1
// RUN: convir-opt %s --verify-diagnostics=only-expected
// RUN: not convir-opt %s --cse --pass-pipeline=dce 2>&1
// RUN: not convir-opt %s %s 2>&1
// RUN: not convir-opt %S/absent.mlir 2>&1

// A failed run leaves the earlier output as it was.
// RUN: not convir-opt %s -o %t
// RUN: cat %t

"toy.op"() : () -> ()
