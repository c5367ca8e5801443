package llvm_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/target"
)

var (
	deviceNames = flag.String("devices", "cpu,sim:gfx942", "where to run kernels")
	archNames   = flag.String("compile", "sm_90", "targets to compile kernels for, without running them")
)

// buffer is an argument of a test kernel.
type buffer struct {
	elem   ir.Type
	values []ir.Scalar
}

func (b buffer) String() string { return ir.MemRef(b.elem, len(b.values)).String() }

// kernel is a test of a piece of IR. The text sees its inputs as %in0, %in1, ..., its output as %out,
// workgroup memory as %shared, and the number of the item that it is to compute as %i.
type kernel struct {
	name, text string
	items      int // on a GPU, whole blocks of 64
	inputs     []buffer
	want       buffer
	// agree judges one element of the output. If it is nil, only the same number will do.
	agree func(got, want ir.Scalar) bool
	// explain says what went into one element of the output. It may be nil.
	explain func(i int) string
}

const blockThreads = 64

func parse(t testing.TB, text string) ir.Module {
	t.Helper()
	m, err := asm.Parse("test.mlir", []byte(text), asm.Options{Dialects: dialects.All()})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func moduleOf(t *testing.T, arch string, kernels []kernel) ir.Module {
	chip, err := target.Lookup(arch)
	if err != nil {
		t.Fatal(err)
	}
	threads := blockThreads
	if chip.Vendor == target.Host {
		threads = 1
	}
	var hosts, bodies strings.Builder
	for n, k := range kernels {
		var inputs string
		for i, in := range k.inputs {
			inputs += fmt.Sprintf("%%in%d: %v, ", i, in)
		}
		fill := strings.NewReplacer("NAME", fmt.Sprint("@k", n), "PARAMS", inputs+"%out: "+k.want.String(),
			"BLOCKS", fmt.Sprint(k.items/threads), "THREADS", fmt.Sprint(threads), "TEXT", k.text)
		hosts.WriteString(fill.Replace(`func.func NAME(PARAMS {convir.result}) {
			%one = arith.constant 1 : index
			%blocks = arith.constant BLOCKS : index
			%threads = arith.constant THREADS : index
			gpu.launch_func @kernels::NAME blocks in (%blocks, %one, %one) threads in (%threads, %one, %one) args(PARAMS)
			return
		}
		`))
		bodies.WriteString(fill.Replace(`gpu.func NAME(PARAMS {convir.writes}) workgroup(%shared: memref<4096xi8, #gpu.address_space<workgroup>>) kernel
				attributes {known_grid_size = array<i32: BLOCKS, 1, 1>, known_block_size = array<i32: THREADS, 1, 1>} {
			%thread = gpu.thread_id x
			%block = gpu.block_id x
			%threads = arith.constant THREADS : index
			%first = arith.muli %block, %threads : index
			%i = arith.addi %first, %thread : index
			TEXT
			gpu.return
		}
		`))
	}
	return parse(t, fmt.Sprintf("module attributes {gpu.container_module, convir.arch = %q} {\n%v gpu.module @kernels {\n%v}}", arch, &hosts, &bodies))
}

func compile(t *testing.T, arch string, kernels []kernel) *runtime.Program {
	program, err := codegen.Compile(t.Context(), moduleOf(t, arch, kernels), codegen.Options{Cache: "off"})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// test runs the kernels on each device, and compiles them for the targets that have none.
func test(t *testing.T, kernels []kernel) { testOn(t, *deviceNames, kernels) }

func testOn(t *testing.T, names string, kernels []kernel) {
	for arch := range strings.FieldsFuncSeq(*archNames, isComma) {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			compile(t, arch, kernels)
		})
	}
	for name := range strings.FieldsFuncSeq(names, isComma) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			device, err := devices.Open(name)
			if err != nil {
				t.Fatal(err)
			}
			defer device.Close()
			program := compile(t, device.Info().Arch, kernels)
			module, err := device.Load(program)
			if err != nil {
				t.Fatal(err)
			}
			defer module.Close()
			for i, k := range kernels {
				if err := k.check(t, &build.Kernel{Module: module, Device: device, Function: &program.Functions[i]}); err != nil {
					t.Errorf("%s: %v", k.name, err)
				}
			}
		})
	}
}

func isComma(r rune) bool { return r == ',' }

func (k kernel) check(t *testing.T, loaded *build.Kernel) error {
	args := make([]array.Array, len(k.inputs))
	for i, in := range k.inputs {
		args[i] = array.Array{Tensor: loaded.Function.Args[i], Data: make([]byte, loaded.Function.Args[i].Bytes())}
		for at, s := range in.values {
			ir.Store(in.elem, args[i].Data, at, s)
		}
	}
	results, err := loaded.Run(t.Context(), args...)
	if err != nil {
		return err
	}
	elem := k.want.elem
	for i, want := range k.want.values {
		got := ir.Load(elem, results[0].Data, i)
		if same(elem, got, want) || k.agree != nil && k.agree(got, want) {
			continue
		}
		err := fmt.Errorf("element %d is %s, want %s", i, ir.FormatScalar(elem, got), ir.FormatScalar(elem, want))
		if k.explain != nil {
			return fmt.Errorf("%w, from %s", err, k.explain(i))
		}
		return err
	}
	return nil
}

// same tells zeros apart by their sign, but not NaNs.
func same(elem ir.Type, a, b ir.Scalar) bool {
	return a == b || ir.IsFloat(elem) && a.Float() != a.Float() && b.Float() != b.Float()
}
