package problem

import (
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// kind is the type word of a MIOpenDriver line.
type kind struct {
	word          string
	filter, input ir.Type
}

var kinds = []kind{
	{"conv", ir.F32, ir.F32},
	{"convfp16", ir.F16, ir.F16},
	{"convbfp16", ir.BF16, ir.BF16},
	{"convint8", ir.I8, ir.I8},
	{"convfp8", ir.F8E4M3FN, ir.F8E4M3FN},
	{"convbfp8", ir.F8E5M2, ir.F8E5M2},
	{"convfp8_fp8", ir.F8E4M3FN, ir.F8E4M3FN},
	{"convfp8_bf8", ir.F8E4M3FN, ir.F8E5M2},
	{"convbf8_fp8", ir.F8E5M2, ir.F8E4M3FN},
	{"convbf8_bf8", ir.F8E5M2, ir.F8E5M2},
}

// impliedKinds is how many of the first kinds a line without a type stands for.
const impliedKinds = 5

func findKind(text string) *kind {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.word == unquote(text) }); i >= 0 {
		return &kinds[i]
	}
	return nil
}

// driverFlag is a flag of MIOpenDriver. Each takes the next word as its value.
type driverFlag struct {
	short, long string
	preset      string
	// refusal, if set, says why no value but the preset can be honoured.
	refusal string
}

const (
	noFiles   = "tensors are not read from files here"
	noVectors = "vectorised layouts are not supported"
	noCasts   = "cast types are not supported"
)

var driverFlags = []driverFlag{
	{"n", "batchsize", "100", ""},
	{"c", "in_channels", "3", ""},
	{"k", "out_channels", "32", ""},
	{"g", "group_count", "1", ""},
	{"_", "spatial_dim", "2", ""},
	{"!", "in_d", "32", ""}, {"H", "in_h", "32", ""}, {"W", "in_w", "32", ""},
	{"@", "fil_d", "3", ""}, {"y", "fil_h", "3", ""}, {"x", "fil_w", "3", ""},
	{"$", "pad_d", "0", ""}, {"p", "pad_h", "0", ""}, {"q", "pad_w", "0", ""},
	{"#", "conv_stride_d", "1", ""}, {"u", "conv_stride_h", "1", ""}, {"v", "conv_stride_w", "1", ""},
	{"^", "dilation_d", "1", ""}, {"l", "dilation_h", "1", ""}, {"j", "dilation_w", "1", ""},
	{"%", "trans_output_pad_d", "0", ""}, {"Y", "trans_output_pad_h", "0", ""}, {"X", "trans_output_pad_w", "0", ""},
	{"I", "in_layout", "", ""}, {"f", "fil_layout", "", ""}, {"O", "out_layout", "", ""},
	{"F", "forw", "0", ""},
	{"m", "mode", "conv", ""},
	{"z", "pad_mode", "default", ""},

	// These steer MIOpenDriver's own timing, search and checking, and leave the result alone.
	{"V", "verify", "", ""}, {"C", "verification_cache", "", ""}, {"i", "iter", "", ""}, {"t", "time", "", ""},
	{"w", "wall", "", ""}, {"s", "search", "", ""}, {"S", "solution", "", ""}, {"P", "printconv", "", ""},
	{"o", "dump_output", "", ""}, {"G", "gpualloc", "", ""},

	{"r", "pad_val", "0", "padding is always zero"},
	{"b", "bias", "0", "a line cannot ask for a bias"},
	{"d", "in_data", "", noFiles}, {"e", "weights", "", noFiles}, {"a", "in_bias", "", noFiles}, {"D", "dout_data", "", noFiles},
	{"Z", "tensor_vect", "0", noVectors}, {"L", "vector_length", "1", noVectors},
	{"U", "in_cast_type", "-1", noCasts}, {"R", "wei_cast_type", "-1", noCasts}, {"T", "out_cast_type", "-1", noCasts},
}

// findFlag returns the flag spelled -SHORT or --LONG, or nil.
func findFlag(text string) *driverFlag {
	name, isFlag := strings.CutPrefix(unquote(text), "-")
	if !isFlag {
		return nil
	}
	long, isLong := strings.CutPrefix(name, "-")
	for i, f := range driverFlags {
		if isLong && f.long == long || f.short == name {
			return &driverFlags[i]
		}
	}
	return nil
}
