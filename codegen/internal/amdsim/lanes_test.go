package amdsim

import (
	"fmt"
	"testing"

	"github.com/convir/convir/ir"
)

func TestCrossLane(t *testing.T) {
	onChips(t, []string{"gfx950", "gfx1201"}, func(t *testing.T, arch string) {
		wave := pick(must(chipNamed(arch))(t).generation == 9, 64, 32)
		dpp := func(control, rows int, zero bool) string {
			return fmt.Sprintf("%%r = call i32 @llvm.amdgcn.update.dpp.i32(i32 77, i32 %%x, i32 %d, i32 %d, i32 15, i1 %t)", control, rows, zero)
		}
		kernels := []perLane{
			{"readlane", "%r = call i32 @llvm.amdgcn.readlane(i32 %x, i32 9)", func(x []uint32, id int) uint32 { return x[id&-wave+9] }},
			{"readfirstlane", "%r = call i32 @llvm.amdgcn.readfirstlane(i32 %x)", func(x []uint32, id int) uint32 { return x[id&-wave] }},
			{"writelane", "%r = call i32 @llvm.amdgcn.writelane(i32 3, i32 5, i32 %x)", func(x []uint32, id int) uint32 { return pick(id%wave == 5, 3, x[id]) }},
			{"mbcnt", "%lo = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n%r = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %lo)",
				func(_ []uint32, id int) uint32 { return uint32(id % wave) }},
			{"bpermute", "%at = mul i32 %id, 12\n%r = call i32 @llvm.amdgcn.ds.bpermute(i32 %at, i32 %x)",
				func(x []uint32, id int) uint32 { return x[id&-wave+3*id%wave] }},
			{"swizzle", "%r = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 4127)", func(x []uint32, id int) uint32 { return x[id^4] }},
			{"swizzle.quads", "%r = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 32795)", func(x []uint32, id int) uint32 { return x[id^3] }},
			{"quad_perm", dpp(0xb1, 15, false), func(x []uint32, id int) uint32 { return x[id^1] }},
			{"row_shr", dpp(0x112, 15, false), func(x []uint32, id int) uint32 { return pick(id%16 < 2, 77, x[max(id-2, 0)]) }},
			{"row_shl", dpp(0x101, 15, true), func(x []uint32, id int) uint32 { return pick(id%16 == 15, 0, x[(id+1)%64]) }},
			{"row_mirror", dpp(0x140, 5, false), func(x []uint32, id int) uint32 { return pick(id&16 == 0, x[id^15], 77) }},
		}
		if wave == 32 {
			kernels = append(kernels, perLane{"permlanex16",
				"%r = call i32 @llvm.amdgcn.permlanex16(i32 0, i32 %x, i32 1985229328, i32 -19088744, i1 false, i1 false)",
				func(x []uint32, id int) uint32 { return x[id^16] }})
		}
		if arch == "gfx950" {
			kernels = append(kernels, perLane{"permlane32_swap",
				"%both = call {i32, i32} @llvm.amdgcn.permlane32.swap(i32 %x, i32 %id, i1 false, i1 false)\n%r = extractvalue {i32, i32} %both, 1",
				func(x []uint32, id int) uint32 { return pick(id < 32, x[id|32], uint32(id)) }})
		}
		testPerLane(t, arch, "", kernels)
	})
}

func TestDotsAndByteFloats(t *testing.T) {
	for arch, format := range map[string]ir.FloatType{"gfx942": ir.F8E4M3FNUZ, "gfx1201": ir.F8E4M3FN} {
		testPerLane(t, arch, "", []perLane{
			{"dot4", "%r = call i32 @llvm.amdgcn.sdot4(i32 %x, i32 33488899, i32 %id, i1 false)", func(x []uint32, id int) uint32 {
				return uint32(id + 3*int(int8(x[id])) - int(int8(x[id]>>16)) + int(int8(x[id]>>24)))
			}},
			{"dot2", `%h = uitofp i32 %id to half
  %pair = insertelement <2 x half> <half 1.0, half poison>, half %h, i32 1
  %f = call float @llvm.amdgcn.fdot2(<2 x half> %pair, <2 x half> <half 3.0, half -2.0>, float 0.5, i1 false)
  %r = bitcast float %f to i32`, func(_ []uint32, id int) uint32 { return uint32(ir.F32.Encode(3.5 - 2*float64(id))) }},
			{"widen", "%f = call float @llvm.amdgcn.cvt.f32.fp8(i32 %x, i32 2)\n%r = bitcast float %f to i32",
				func(x []uint32, id int) uint32 {
					return uint32(ir.F32.Encode(format.Decode(uint64(x[id] >> 16 & 0xff))))
				}},
			{"narrow", "%f = uitofp i32 %id to float\n%r = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %f, float -2.0, i32 %x, i1 true)",
				func(x []uint32, id int) uint32 {
					return x[id]&0xffff | uint32(format.Encode(float64(id))<<16|format.Encode(-2)<<24)
				}},
		})
	}
}
