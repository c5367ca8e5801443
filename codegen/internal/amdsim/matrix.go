package amdsim

import (
	"math"
	"regexp"
	"slices"
	"sync"
)

// The largest matrix instruction.
const (
	maxTile  = 32
	maxDepth = 64
)

// tiles holds a matrix instruction's operands as numbers. Products are summed in
// float64, which is exact for integers, and rounded once when they join C.
type tiles struct {
	a, b [maxTile * maxDepth / 2]float64 // by row of A or column of B, then k
	sums [maxTile * maxTile]float64
}

// matrixName matches the sum's type, the sizes and the inputs' types.
var matrixName = regexp.MustCompile(`^(?:mfma|wmma)_(f32|f64|i32)_(16|32)x(16|32)x(\d\d?)_?(f16|bf16|f32|f64|i8|iu8|fp8|bf8)(?:_1k|_(fp8|bf8))?$`)

var matrixInputBits = map[string]int{"f16": 16, "bf16": 16, "f32": 32, "f64": 64, "i8": 8, "iu8": 8, "fp8": 8, "bf8": 8}

// matrixForm is what a matrix instruction's mnemonic says.
type matrixForm struct {
	shape
	sum    kind
	inputs [2]string
}

func (d *decoder) matrixForm(name string) (f matrixForm, ok bool) {
	m := matrixName.FindStringSubmatch(name)
	if m == nil || m[2] != m[3] {
		return f, false
	}
	f.sum, f.inputs = map[string]kind{"f32": f32, "f64": f64, "i32": i32}[m[1]], [2]string{m[5], m[5]}
	if m[6] != "" {
		f.inputs[1] = m[6]
	}
	f.shape = shape{d.integer(m[2]), d.integer(m[4]), matrixInputBits[m[5]], f.sum.bits()}
	return f, f.tile*f.k >= maxLanes && f.tile*f.k <= len(tiles{}.a)
}

// cell is where an element lies, counting registers from its operand's first.
type cell struct{ register, lane, shift uint8 }

// cells lists a matrix's elements row by row, and returns how many registers they take.
func cells(rows, cols, bits int, locate placement) (list []cell, registers int) {
	for row := range rows {
		for col := range cols {
			lane, element := locate(row, col)
			list = append(list, cell{uint8(element * bits / 32), uint8(lane), uint8(element * bits % 32)})
			registers = max(registers, words((element+1)*bits/8))
		}
	}
	return list, registers
}

// matrix decodes MFMA and WMMA instructions that compute one block.
func (d *decoder) matrix(name string) bool {
	f, ok := d.matrixForm(name)
	if !ok {
		return false
	}
	layout := layoutOf(d.chip.generation, f.shape)
	inputs, inputWords := cells(f.tile, f.k, f.inputBits, layout.input)
	outputs, outputWords := cells(f.tile, f.tile, f.sumBits, layout.output)
	if f.inputs[0] == "iu8" {
		left, right := d.signs()
		names := map[kind]string{i32: "i8", u32: "u8"}
		f.inputs = [2]string{names[left], names[right]}
	}

	to := d.use(d.registers(vectorRegister, outputWords))
	a, b := d.matrixInput(inputWords), d.matrixInput(inputWords)
	c := d.sized(d.take(), outputWords)
	if d.use(c); c.form == scalarRegister {
		d.refuse("C is in scalar registers")
	}
	readA, readB := d.elementReader(f.inputs[0], inputs), d.elementReader(f.inputs[1], inputs)
	add := accumulator(f.sum, outputs)
	d.emit(func(w *wave) {
		if w.mask(exec) != w.all {
			w.fail("a matrix instruction needs every lane, but EXEC is %#x", w.mask(exec))
		}
		if layout.mirrored && (!isMirrored(w.v[a:a+inputWords]) || !isMirrored(w.v[b:b+inputWords])) {
			w.fail("lanes 16 to 31 of A and B must repeat lanes 0 to 15")
		}
		readA(w.tiles.a[:], w.v[a:])
		readB(w.tiles.b[:], w.v[b:])
		w.tiles.multiply(f.tile, f.k)
	})
	d.startSums(to, outputWords, c, f.sum)
	d.emit(func(w *wave) { add(w.v[to:], w.tiles.sums[:]) })
	return true
}

// matrixInput takes A or B. The compiler folds a constant into either when it is the same in all lanes.
func (d *decoder) matrixInput(words int) int {
	o := d.sized(d.take(), words)
	if o.form == vectorRegister {
		return d.use(o)
	}
	if words != 1 && (o.form != inlineInteger || o.integer != 0) {
		d.refuse("A or B is not in vector registers")
	}
	first := d.temp(words)
	from := d.source(o, f32, wholeWord).lo
	d.emit(func(w *wave) { fill(w.v[first:first+words], w.v[from]) })
	return first
}

// startSums emits the step that copies C to D.
func (d *decoder) startSums(to, words int, c operand, sum kind) {
	if c.form == vectorRegister {
		if c.index != to {
			d.emit(func(w *wave) { copy(w.v[to:to+words], w.v[c.index:]) })
		}
		return
	}
	constant := c.constant(sum)
	d.emit(func(w *wave) {
		for i := range words {
			w.v[to+i].broadcast(uint32(constant >> (i % sum.words() * 32)))
		}
	})
}

func isMirrored(registers []row) bool {
	for i := range registers {
		if !slices.Equal(registers[i][:16], registers[i][16:32]) {
			return false
		}
	}
	return true
}

// halfTables hold the value of each f16 and bf16, as it is and with subnormals flushed.
var halfTables = map[kind][2]func() []float32{
	f16:  {halfTable(f16, false), halfTable(f16, true)},
	bf16: {halfTable(bf16, false), halfTable(bf16, true)},
}

func halfTable(k kind, flush bool) func() []float32 {
	return sync.OnceValue(func() []float32 {
		return tabulate(16, func(x uint64) float64 {
			if flush {
				x = k.flush(x)
			}
			return k.float(x)
		})
	})
}

func tabulate(bits int, value func(uint64) float64) []float32 {
	values := make([]float32, 1<<bits)
	for x := range values {
		values[x] = float32(value(uint64(x)))
	}
	return values
}

// elementReader returns a function that turns registers into a matrix of numbers.
func (d *decoder) elementReader(element string, cells []cell) func(out []float64, registers []row) {
	var values []float32
	switch element {
	case "f32":
		return func(out []float64, registers []row) {
			for i, c := range cells {
				out[i] = float64(math.Float32frombits(registers[c.register][c.lane&63]))
			}
		}
	case "f64":
		return func(out []float64, registers []row) {
			for i, c := range cells {
				out[i] = math.Float64frombits(join(registers[c.register][c.lane], registers[c.register+1][c.lane]))
			}
		}
	case "f16":
		values = halfTables[f16][bit(d.chip.flushesMatrixHalves)]()
	case "bf16":
		values = halfTables[bf16][bit(d.chip.flushesMatrixHalves)]()
	case "i8":
		values = tabulate(8, func(x uint64) float64 { return float64(int8(x)) })
	case "u8":
		values = tabulate(8, func(x uint64) float64 { return float64(x) })
	default:
		values = tabulate(8, d.chip.byteFloat(element).Decode)
	}
	return func(out []float64, registers []row) {
		for i, c := range cells {
			out[i] = float64(values[int(registers[c.register][c.lane&63]>>(c.shift&31))&(len(values)-1)])
		}
	}
}

// accumulator returns a function that adds a matrix of numbers to registers.
func accumulator(k kind, cells []cell) func(registers []row, sums []float64) {
	switch k {
	case i32:
		return func(registers []row, sums []float64) {
			for i, c := range cells {
				registers[c.register][c.lane&63] += uint32(int32(sums[i]))
			}
		}
	case f64:
		return func(registers []row, sums []float64) {
			for i, c := range cells {
				lo, hi := &registers[c.register][c.lane], &registers[c.register+1][c.lane]
				x := math.Float64bits(math.Float64frombits(join(*lo, *hi)) + sums[i])
				*lo, *hi = uint32(x), uint32(x>>32)
			}
		}
	}
	return func(registers []row, sums []float64) {
		for i, c := range cells {
			r := &registers[c.register][c.lane&63]
			*r = math.Float32bits(float32(float64(math.Float32frombits(*r)) + sums[i]))
		}
	}
}

// multiply sets sums to A x B, two rows by four columns at a time so that they stay in the host's registers.
func (t *tiles) multiply(n, depth int) {
	for i := 0; i < n; i += 2 {
		a0, a1 := t.a[i*depth:][:depth], t.a[(i+1)*depth:][:depth]
		for j := 0; j < n; j += 4 {
			b := t.b[j*depth:]
			b0, b1, b2, b3 := b[:depth], b[depth:][:depth], b[2*depth:][:depth], b[3*depth:][:depth]
			var s0, s1, s2, s3, s4, s5, s6, s7 float64
			for k, x := range a0 {
				y := a1[k]
				s0, s4 = s0+x*b0[k], s4+y*b0[k]
				s1, s5 = s1+x*b1[k], s5+y*b1[k]
				s2, s6 = s2+x*b2[k], s6+y*b2[k]
				s3, s7 = s3+x*b3[k], s7+y*b3[k]
			}
			upper, lower := t.sums[i*n+j:][:4], t.sums[(i+1)*n+j:][:4]
			upper[0], upper[1], upper[2], upper[3] = s0, s1, s2, s3
			lower[0], lower[1], lower[2], lower[3] = s4, s5, s6, s7
		}
	}
}
