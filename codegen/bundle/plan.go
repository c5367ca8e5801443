package bundle

import (
	"encoding/json"
	"regexp"
	"strconv"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

// The plan's JSON has types of its own, so that the format stays fixed while the runtime's types grow.
type (
	planJSON struct {
		Version   int            `json:"version"`
		Arch      string         `json:"arch"`
		Functions []functionJSON `json:"functions"`
	}
	functionJSON struct {
		Name      string       `json:"name"`
		Arguments []tensorJSON `json:"arguments"`
		Results   []tensorJSON `json:"results"`
		Workspace int          `json:"workspace_bytes"`
		Launches  []launchJSON `json:"launches"`
	}
	tensorJSON struct {
		Type    string `json:"type"`
		Shape   []int  `json:"shape"`
		Strides []int  `json:"strides"`
		Bytes   int    `json:"bytes"`
	}
	launchJSON struct {
		Symbol    string    `json:"symbol"`
		Grid      [3]int    `json:"grid"`
		Block     [3]int    `json:"block"`
		Shared    int       `json:"shared_bytes"`
		Arguments []argJSON `json:"arguments"`
		Plan      string    `json:"perf_config"`
		Overlaps  bool      `json:"overlaps"`
		Setup     bool      `json:"setup"`
	}
	argJSON struct {
		Buffer int      `json:"buffer"`
		Offset int      `json:"offset"`
		Map    *mapJSON `json:"tensor_map,omitempty"`
	}
	mapJSON struct {
		ElemBytes int   `json:"element_bytes"`
		Dims      []int `json:"dims"`
		Strides   []int `json:"strides"`
		Steps     []int `json:"steps"`
		Swizzle   int   `json:"swizzle"`
		Box       []int `json:"box"`
		Lower     []int `json:"lower,omitempty"`
		Upper     []int `json:"upper,omitempty"`
	}
)

// Plan returns, as JSON, all that a caller needs to launch the program's code
// by itself: symbols, arguments, grids, blocks, shared memory and workspace.
func Plan(program *runtime.Program) ([]byte, error) {
	if err := validate(program); err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(planJSON{Version, program.Arch, each(program.Functions, fromFunction)}, "", "  ")
	return append(numbersOnOneLine(text), '\n'), err
}

var (
	// No string holds a raw line end, so this matches only a real list.
	numberList = regexp.MustCompile(`\[\n[-\d,\s]+\]`)
	indent     = regexp.MustCompile(`\n *`)
)

func numbersOnOneLine(text []byte) []byte {
	return numberList.ReplaceAllFunc(text, func(list []byte) []byte { return indent.ReplaceAll(list, nil) })
}

func parsePlan(text []byte) (*runtime.Program, error) {
	var plan planJSON
	if err := json.Unmarshal(text, &plan); err != nil {
		return nil, err
	}
	program := &runtime.Program{Arch: plan.Arch, Functions: each(plan.Functions, functionJSON.function)}
	return program, validate(program)
}

// each converts a list. An empty one is not nil, so that JSON has [] for it and not null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func fromFunction(f runtime.Function) functionJSON {
	return functionJSON{f.Name, each(f.Args, fromTensor), each(f.Results, fromTensor), f.Workspace, each(f.Launches, fromLaunch)}
}

func (f functionJSON) function() runtime.Function {
	return runtime.Function{
		Name: f.Name, Args: each(f.Arguments, tensorJSON.tensor), Results: each(f.Results, tensorJSON.tensor),
		Workspace: f.Workspace, Launches: each(f.Launches, launchJSON.launch),
	}
}

func fromTensor(t runtime.Tensor) tensorJSON {
	return tensorJSON{t.Elem.String(), append([]int{}, t.Shape...), append([]int{}, t.Strides...), t.Bytes()}
}

func (t tensorJSON) tensor() runtime.Tensor {
	elem := scalarType(t.Type)
	return runtime.Tensor{Elem: elem, Shape: t.Shape, Strides: t.Strides, Len: t.Bytes / ir.Bytes(elem)}
}

var integerType = regexp.MustCompile(`^(s|u|)i([1-9]\d?)$`)

// scalarType returns the type of that spelling, which is opaque if it is no scalar's.
func scalarType(name string) ir.Type {
	if t, ok := ir.FloatTypeNamed(name); ok {
		return t
	}
	if name == ir.Index.String() {
		return ir.Index
	}
	if parts := integerType.FindStringSubmatch(name); parts != nil {
		bits, _ := strconv.Atoi(parts[2])
		return ir.IntType{Bits: bits, Sign: map[string]ir.Signedness{"s": ir.Signed, "u": ir.Unsigned}[parts[1]]}
	}
	return ir.OpaqueType(name)
}

func fromLaunch(l runtime.Launch) launchJSON {
	args := each(l.Args, func(a runtime.KernelArg) argJSON { return argJSON{a.Buffer, a.Offset, (*mapJSON)(a.Map)} })
	return launchJSON{l.Kernel, l.Grid, l.Block, l.Shared, args, l.Plan, l.Overlaps, l.Setup}
}

func (l launchJSON) launch() runtime.Launch {
	args := each(l.Arguments, func(a argJSON) runtime.KernelArg {
		return runtime.KernelArg{Buffer: a.Buffer, Offset: a.Offset, Map: (*runtime.TensorMap)(a.Map)}
	})
	return runtime.Launch{
		Kernel: l.Symbol, Grid: l.Grid, Block: l.Block, Shared: l.Shared, Args: args, Plan: l.Plan, Overlaps: l.Overlaps, Setup: l.Setup,
	}
}
