// RUN: not convir-opt %s --split-input-file 2>&1
// RUN: not convir-opt %s --split-input-file --verify-diagnostics 2>&1

func.func private @good()

// -----

func.func private @bad(%x f32)

// -----

// expected-error @below {{never said}}
func.func private @good_again()

// -----

// expected-error-re @+1 {{op '{{[a-z]+}}.op' belongs}}
"toy.op"() : () -> ()
