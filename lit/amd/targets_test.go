package amd

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/lower/target"
)

// raggedConvolution has padding, and sizes that fill no tile. It takes the factors' type and the result's.
const raggedConvolution = `
func.func @main(%%x: !migraphx.shaped<1x48x5x7x%[1]s, 1680x1x336x48>, %%w: !migraphx.shaped<40x48x3x2x%[1]s, 288x1x96x48>) -> !migraphx.shaped<1x40x5x7x%[2]s, 1400x1x280x40> {
  %%y = migraphx.%[3]s %%x, %%w {dilation = [1, 1], group = 1 : i64, padding = [1, 0, 1, 1], stride = [1, 1]}
    : <1x48x5x7x%[1]s, 1680x1x336x48>, <40x48x3x2x%[1]s, 288x1x96x48> -> <1x40x5x7x%[2]s, 1400x1x280x40>
  return %%y : !migraphx.shaped<1x40x5x7x%[2]s, 1400x1x280x40>
}`

// best gives, for one chip of each family, the instruction that multiplies each type. An fp8 format that a chip lacks is widened.
var best = map[string]map[string]string{
	"gfx900":  {"f32": "v_fma", "f16": "v_fma", "i8": "v_mad_"},
	"gfx906":  {"f16": "v_dot2", "bf16": "v_fma", "i8": "v_dot4"},
	"gfx908":  {"f32": "32x32x2f32", "f16": "32x32x8f16", "bf16": "32x32x4bf16", "i8": "32x32x8i8"},
	"gfx90a":  {"f32": "32x32x2f32", "f16": "32x32x8f16", "bf16": "32x32x8bf16_1k", "i8": "32x32x8i8", "f8E5M2": "32x32x8f16"},
	"gfx1030": {"f32": "v_fma", "f16": "v_dot2", "i8": "v_dot4", "f8E4M3FN": "v_fma"},
	"gfx1100": {"f32": "_fmac_", "f16": "16x16x16_f16", "bf16": "16x16x16_bf16", "i8": "16x16x16_iu8", "f8E4M3FN": "16x16x16_f16"},
	"gfx942": {
		"f32": "32x32x2_f32", "f16": "32x32x8_f16", "bf16": "32x32x8_bf16", "i8": "32x32x16_i8",
		"f8E4M3FNUZ": "32x32x16_fp8", "f8E5M2FNUZ": "32x32x16_bf8", "f8E4M3FN": "32x32x8_f16",
	},
	"gfx950": {
		"f32": "32x32x2_f32", "f16": "32x32x16_f16", "bf16": "32x32x16_bf16", "i8": "32x32x32_i8",
		"f8E4M3FN": "32x32x16_fp8", "f8E5M2": "32x32x16_bf8", "f8E4M3FNUZ": "32x32x16_f16",
	},
	"gfx1201": {
		"f32": "_fmac_", "f16": "16x16x16_f16", "bf16": "16x16x16_bf16", "i8": "16x16x16_iu8",
		"f8E4M3FN": "16x16x16_fp8", "f8E5M2": "16x16x16_bf8", "f8E5M2FNUZ": "16x16x16_f16",
	},
}

func TestTargets(t *testing.T) {
	for _, chip := range target.All() {
		instructions := best[chip.Name]
		if instructions == nil && chip.Vendor == target.AMD {
			instructions = map[string]string{"f16": "16x16x16_f16"}
		}
		for i, elem := range slices.Sorted(maps.Keys(instructions)) {
			depth := 16
			if elem == "i8" {
				depth = 32
			}
			plan := fmt.Sprintf("gemm:m=32,n=64,k=%d,wm=1,wn=2,stages=%d,split=1,pack=0", depth, 1+i%2)
			t.Run(chip.Name+"/"+elem, func(t *testing.T) { verifyConvolution(t, chip.Name, elem, plan, instructions[elem]) })
		}
	}
}

func verifyConvolution(t *testing.T, arch, elem, plan, instruction string) {
	t.Parallel()
	result, op := elem, "convolution"
	if elem == "i8" {
		result, op = "i32", "quant_convolution"
	} else if strings.HasPrefix(elem, "f8") {
		result, op = "f32", "quant_convolution"
	}
	m := parse(t, fmt.Sprintf(raggedConvolution, elem, result, op))
	options := build.Options{Arch: arch, PerfConfig: plan}
	verifyOnce(t, m, options)
	if !strings.Contains(assembly(t, m, options), instruction) {
		t.Errorf("the kernel has no instruction like %s", instruction)
	}
}
