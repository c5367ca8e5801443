package problem

import (
	"flag"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/ir"
)

func read(text string) ([]Named, error) { return ReadLines(&ir.Source{Name: "suite", Text: text}) }

const (
	sizes = " -n 2 -c 4 -H 9 -W 8 -k 6 -y 3 -x 2"
	plain = "n2-c4-k6-9x8-3x2"
)

var goodLines = []struct{ about, text, want string }{
	{"bare", "convfp16" + sizes + " -F 1", "forward/f16-" + plain},
	{"defaults", "MIOpenDriver conv -F 1", "forward/f32-n100-c3-k32-32x32-3x3"},
	{"all directions", "conv" + sizes, "forward/f32-" + plain + " bwd-data/f32-" + plain + " bwd-weight/f32-" + plain},
	{"mask", "convbfp16" + sizes + " -F 6", "bwd-data/bf16-" + plain + " bwd-weight/bf16-" + plain},
	{"last repeat wins", "conv -n 7" + sizes + " -F 2 -F 4", "bwd-weight/f32-" + plain},
	{
		"long flags",
		`C:\rocm\MIOpenDriver.exe conv --batchsize 2 --in_channels 4 --out_channels 6 --in_h 9 --in_w 8 --fil_h 3 --fil_w 2 ` +
			`--pad_h 1 --pad_w 2 --conv_stride_h 2 --dilation_w 3 --group_count 2 --forw 1 --time 1 --solution -1`,
		"forward/f32-" + plain + "-p1x2-s2x1-d1x3-g2",
	},
	{"int8 is forward only", "convint8" + sizes + " -F 0", "forward/i8-" + plain},
	{"mixed fp8", "convfp8_bf8" + sizes, "forward/f8E5M2-f8E4M3FN-f32-" + plain},
	{"3-D", "conv -_ 3 '-!' 5 -@ 1 -\\$ 1 -# 2 -^ 1" + sizes + " -F 1 -I NDHWC", "forward/f32-n2-c4-k6-5x9x8-1x3x2-p1x0x0-s2x1x1-iN012GC"},
	{"MIOpen's layouts", "conv" + sizes + " -g 2 -F 1 -I CHWN -f NHWC -O NCHW", "forward/f32-" + plain + "-g2-iGC01N-fGN01C"},
	{"rocMLIR's layouts", "conv -F 1 -f GNC01 -I 01NGC -O nhwgc" + sizes, "forward/f32-" + plain + "-i01NGC-oN01GC"},
	{
		"no type stands for every type", "-F 2 -f GNC01 -I NGC01 -O NGC01" + sizes,
		"bwd-data/f32-" + plain + " bwd-data/f16-" + plain + " bwd-data/bf16-" + plain,
	},
	{"same padding", "conv" + sizes + " -y 5 -u 2 -x 4 -v 2 -z same -F 1", "forward/f32-n2-c4-k6-9x8-5x4-p2x1-s2x2"},
	{"valid padding", "conv" + sizes + " -p 1 -q 1 -z valid -F 1", "forward/f32-" + plain},
	{"dilation turns the pad mode off", "conv" + sizes + " -p 1 -l 2 -z valid -F 1", "forward/f32-" + plain + "-p1x0-d2x1"},
	{
		"transposed", "conv" + sizes + " -m trans -u 2 -p 1 -Y 1 -F 3 -I NHWC",
		"bwd-data/f32-n2-c6-k4-18x9-3x2-p1x0-s2x1-oN01GC forward/f32-n2-c6-k4-18x9-3x2-p1x0-s2x1-oN01GC",
	},
	{"output padding of a whole stride", "conv" + sizes + " -m trans -l 2 -p 1 -Y 1 -F 1", "bwd-data/f32-n2-c6-k4-12x9-3x2-p1x0-high0x0-d2x1"},
	{
		"the log gives a transposed group's channels",
		"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv" + sizes + " -m trans -g 2 -F 1",
		"bwd-data/f32-n2-c12-k4-11x9-3x2-g2",
	},
	{
		"raw log",
		"epoch 1: 50%|###  |\rMIOpen(HIP) 12.5: Command [LogCmdFindConvolution] ./bin/MIOpenDriver convfp16" + sizes + " -F 1 -t 1\n" +
			"MIOpen(HIP): Command [LogCmdBNorm] ./bin/MIOpenDriver bnorm -n 2 -c 4 -H 9 -W 8 -m 1\n" +
			"MIOpenDriver CBAInfer" + sizes + "\nconv layer 3 took 5 ms\n" +
			"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16" + sizes + " -F 1 -t 1 -S 85\n" +
			"MIOpen(HIP): Command [LogCmdConvolution] convfp16" + sizes + " -F 4\n",
		"forward/f16-" + plain + " bwd-weight/f16-" + plain,
	},
	{
		"lines of a shared log, run together",
		"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv" + sizes + " -F 1 -t 1" +
			"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv" + sizes + " -F 2 -t 1Epoch 2: loss -0.3",
		"forward/f32-" + plain + " bwd-data/f32-" + plain,
	},
	{
		"a container's log", `{"log": "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv` + sizes + ` -F 1 -t 1\n", "stream": "stderr"}`,
		"forward/f32-" + plain,
	},
	{"script", "A=1 ./MIOpenDriver conv \\\n" + sizes + " \\\n -F 1 2>&1 | tee -a log", "forward/f32-" + plain},
	{"counted", "Count\tCommand\n25\t./bin/MIOpenDriver conv" + sizes + " -b 0 -F 1", "forward/f32-" + plain},
	{"in a list of strings", `["MIOpenDriver conv` + sizes + ` -F 1",`, "forward/f32-" + plain},
	{"names", "# conv -n x\nconv -F 1 # dense/größe\t1\nconv -F 1#other\nconv -F 1 # other", "dense/größe 1 other"},
	{"one name for two", "conv" + sizes + " -F 5 # a", "a/forward/f32-" + plain + " a/bwd-weight/f32-" + plain},
	{"as Windows saves it", "\ufeffconv\t-F\u00a01 # a\r\n\r\nconv -F 2 # b\r\n", "a b"},
}

func TestReadLines(t *testing.T) {
	for _, test := range goodLines {
		problems, err := read(test.text)
		if err != nil || !IsDriverText(test.text) {
			t.Errorf("%s: error %v, IsDriverText %v", test.about, err, IsDriverText(test.text))
		}
		var names []string
		for _, p := range problems {
			names = append(names, p.Name)
			if _, err := p.Module(p.Loc); err != nil {
				t.Errorf("%s: %v", test.about, err)
			}
		}
		if diff := cmp.Diff(test.want, strings.Join(names, " ")); diff != "" {
			t.Errorf("%s: (-want +got)\n%s", test.about, diff)
		}
	}
}

var badLines = map[string]string{
	"conv -n 1 -b 1":                          "suite:1:11: error: -b (--bias) 1 is not supported",
	"conv --pad_val 2":                        "suite:1:6: error: -r (--pad_val) 2 is not supported",
	"conv -U fp16":                            "-U (--in_cast_type) fp16 is not supported",
	"conv -n 1 --math 1":                      `suite:1:11: error: "--math" is not a MIOpenDriver convolution flag`,
	"conv -n 1 -c=4":                          "a value is the next word",
	"conv -F 1\nconv -n -c 4":                 "suite:2:6: error: -n needs a value",
	"conv -n 1 -c":                            "-c needs a value",
	"conv -F 8":                               `suite:1:9: error: -F (--forw) is "8", but must be a whole number from 0 to 7`,
	"conv -u 0":                               `-u (--conv_stride_h) is "0"`,
	"conv -H 4611686018427387904":             "from 1 to 2147483647",
	"conv -n 2000000000 -H 2000000000":        "more than the limit",
	"conv -c 8 -k 9 -g 3":                     "8 input channels do not divide into 3 groups",
	"conv -H 4 -y 3 -l 2":                     "a filter that spans 5 does not fit in a padded input of 4",
	"conv -I NCDHW":                           `-I (--in_layout) is "NCDHW", but must be an order of N, C, HW`,
	"conv -m deconv":                          "must be one of conv, trans",
	"conv -m trans -u 2 -X 1":                 `-X (--trans_output_pad_w) is "1", but must be less than 1`,
	"conv --in_d 8":                           "a depth needs --spatial_dim 3",
	"convfp32 -c 4 -k 4":                      `"convfp32" is not a convolution type`,
	"[LogCmdConvolution] conv -F 1 -t 1 -Z 1": "-Z (--tensor_vect) 1 is not supported",
	"convint8 -F 2":                           "i8 convolutions run forward only",
	"MIOpenDriver convfp64 -n 1":              `suite:1:14: error: "convfp64" is not a convolution type`,
	"conv -F 1\ncnov -n 1 -c 1 -H 4 -k 1":     `suite:2:1: error: "cnov" is not a convolution type`,
	"conv -F 1\nconvfp16 –n 8":                `suite:2:10: error: "–n" is not a MIOpenDriver convolution flag`,
	"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv -n 2 -c 4": "the logged line is cut short",
	"MIOpen(HIP): Info [x] nothing":                                              "found no MIOpenDriver convolution line",
}

func TestBadLines(t *testing.T) {
	for text, want := range badLines {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) || !IsDriverText(text) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestMLIRIsNotDriverText(t *testing.T) {
	for _, text := range []string{
		"", "module {}", "// MIOpenDriver conv -n 1\nmodule {}",
		"module attributes {from = \"MIOpenDriver conv -n 1\"} {\n func.func @f() {\n return\n }\n}",
	} {
		if IsDriverText(text) {
			t.Errorf("%q was taken for driver lines", text)
		}
	}
}

func TestAHugeLineIsPassedOverCheaply(t *testing.T) {
	text := strings.Repeat("module { ", 1<<20) + "\nconv -n 1 -c 4 -k 4 -F 1"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	found := IsDriverText(text)
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; !found || spent > uint64(len(text)) {
		t.Errorf("found is %v, after allocating %d bytes", found, spent)
	}
}

func ownFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	for _, name := range []string{"device", "operation", "o"} {
		flags.String(name, "", "")
	}
	flags.Bool("tune", false, "")
	flags.Bool("verify", false, "")
	return flags
}

func TestSplitArgs(t *testing.T) {
	for _, test := range []struct{ args, own, line string }{
		{"suite.txt --device cpu", "suite.txt --device cpu", ""},
		{"--operation conv -n 4", "--operation conv -n 4", ""},
		{"--device cpu convfp16 -n 4 --tune -F 1 -o out -o 0", "--device cpu --tune -o out", "convfp16 -n 4 -F 1 -o 0"},
		{"--tune MIOpen(HIP): Command [LogCmd] ./MIOpenDriver conv -S -1", "--tune", "MIOpen(HIP): Command [LogCmd] ./MIOpenDriver conv -S -1"},
		{"conv~-n~4 --tune", "--tune", "conv -n 4"},
		{"--verify convfp8 -n 1", "--verify", "convfp8 -n 1"},
		{"convfp8 --device cpu -n 1 --verify --tune --verify 0 --verify", "--device cpu --verify --tune --verify", "convfp8 -n 1 --verify 0"},
		{"conv -n 1 -o=x --verify=true --forw=1", "-o=x --verify=true", "conv -n 1 --forw=1"},
		{"conv --verify -o out", "conv --verify -o out", ""},
		{"--tune -F 1 -c 2 -k 2 --device cpu", "--tune --device cpu", "-F 1 -c 2 -k 2"},
		{"convf16 -c 2 -k 2", "", "convf16 -c 2 -k 2"},
	} {
		args := strings.Fields(test.args)
		args[0] = strings.ReplaceAll(args[0], "~", " ")
		own, line := SplitArgs(ownFlags(), args)
		if got := [2]string{strings.Join(own, " "), strings.Join(line, " ")}; got != [2]string{test.own, test.line} {
			t.Errorf("%s: got %q", test.args, got)
		}
	}
}

func TestKeyIsALineForTheSameProblem(t *testing.T) {
	for _, test := range goodLines {
		problems, _ := read(test.text)
		for _, p := range problems {
			again, err := read(p.Key())
			if slices.Equal(p.lows(), p.highs()) && (err != nil || len(again) != 1 || again[0].String() != p.String()) {
				t.Errorf("%v has the key %q, which reads as %v, %v", p, p.Key(), again, err)
			}
		}
	}
}

func TestCosts(t *testing.T) {
	problems, err := ReadWords(strings.Fields("convfp16 -n 2 -c 8 -H 10 -W 10 -k 4 -y 1 -x 1 -u 2 -v 2 -g 2 -F 3"))
	if err != nil {
		t.Fatal(err)
	}
	const filter, output = 4 * 4, 2 * 4 * 25
	got := []float64{problems[0].FLOPs(), problems[1].FLOPs(), problems[0].Bytes(), problems[1].Bytes()}
	want := []float64{2 * output * 4, 2 * output * 4, 2 * (2*8*25 + filter + output), 2 * (2*8*100 + filter + output)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
