// Package rocm tests the convir program as a ROCm user meets it: through the HIP shim
// and from C, both against the stand-in runtime, and on the shapes that half precision gets wrong.
package rocm
