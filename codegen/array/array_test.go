package array

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

func npy[T Number](descr, fortran, shape string, values ...T) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", descr, fortran, shape)
	var order binary.ByteOrder = binary.LittleEndian
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	file, _ := binary.Append(append([]byte(npyMagic+"\x01\x00"), append([]byte{byte(len(header)), 0}, header...)...), order, values)
	return file
}

// columnMajor is 2x3 with the first dimension fastest.
func columnMajor(elem ir.Type) runtime.Tensor {
	return runtime.Tensor{Elem: elem, Shape: []int{2, 3}, Strides: []int{1, 2}, Len: 6}
}

func TestEveryWayOfSavingGivesTheSameArray(t *testing.T) {
	plain := npy[float32]("<f4", "False", "(2, 3)", 1, 2, 3, 4, 5, 6)
	for name, file := range map[string][]byte{
		"plain":      plain,
		"fortran":    npy[float32]("<f4", "True", "(2, 3)", 1, 4, 2, 5, 3, 6),
		"big-endian": npy[float32](">f4", "False", "(2,3,)", 1, 2, 3, 4, 5, 6),
		"float64":    npy[float64](">f8", "True", "(2, 3)", 1+1e-12, 4, 2, 5, 3, 6),
		"int64":      npy[int64]("<i8", "False", "(2, 3)", 1, 2, 3, 4, 5, 6),
		"version 2":  slices.Concat([]byte(npyMagic+"\x02\x00"), plain[8:10], []byte{0, 0}, plain[10:]),
	} {
		for _, elem := range []ir.Type{ir.F32, ir.BF16, ir.F8E4M3FN} {
			a, err := ReadNPY(file, columnMajor(elem))
			if err != nil {
				t.Fatalf("%s as %v: %v", name, elem, err)
			}
			if got := Values[int](a); !slices.Equal(got, []int{1, 2, 3, 4, 5, 6}) || ir.Load(elem, a.Data, 1).Float() != 4 {
				t.Errorf("%s as %v: got %v, stored as %v", name, elem, got, a.Data)
			}
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	good := npy[float32]("<f4", "False", "(2, 3)", 1, 2, 3, 4, 5, 6)
	broadcast := runtime.Tensor{Elem: ir.F32, Shape: []int{2, 3}, Strides: []int{0, 1}, Len: 3}
	for _, c := range []struct {
		file   []byte
		tensor runtime.Tensor
		want   string
	}{
		{nil, columnMajor(ir.F32), "not a .npy file"},
		{[]byte("PK\x03\x04 an .npz archive"), columnMajor(ir.F32), "this is a .npz"},
		{good[:20], columnMajor(ir.F32), "ends inside its header"},
		{good[:len(good)-1], columnMajor(ir.F32), "holds 23 bytes of data, but its shape needs 6 elements of 4 bytes"},
		{npy[float32]("<f4", "False", "(3, 2)", 1, 2, 3, 4, 5, 6), columnMajor(ir.F32), "has shape (3, 2), but (2, 3) is needed"},
		{npy[float32]("<f4", "False", "(6,)", 1, 2, 3, 4, 5, 6), columnMajor(ir.F32), "has shape (6), but (2, 3) is needed"},
		{npy[uint16]("<V2", "False", "(2, 3)", 1, 2, 3, 4, 5, 6), columnMajor(ir.BF16), "save bf16 and fp8 as float32"},
		{npy[float32]("<f4", "False", "(2, 3)", 1, 2, 3, 4.5, 5, 6), columnMajor(ir.I8), "element [1 0] is 4.5, which i8 cannot hold"},
		{npy[int32]("<i4", "False", "(2, 3)", 1, 2, 200, 4, 5, 6), columnMajor(ir.IntType{Bits: 8, Sign: ir.Signed}), "is 200, which si8 cannot hold"},
		{npy[float32]("<f4", "False", "(2, 3)", 1, 2, 1e6, 4, 5, 6), columnMajor(ir.F16), "which f16 cannot hold"},
		{good, broadcast, "element [1 0] is 4, but strides 0x1 give it the place of an earlier element that is 1"},
	} {
		if _, err := ReadNPY(c.file, c.tensor); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestWriteThenRead(t *testing.T) {
	for elem, descr := range map[ir.Type]string{
		ir.F16: "<f2", ir.BF16: "<f4", ir.F8E5M2FNUZ: "<f4", ir.F64: "<f8", ir.I1: "|b1", ir.I32: "<i4", unsigned(8): "|u1", unsigned(4): "|u1",
	} {
		for _, tensor := range []runtime.Tensor{columnMajor(elem), {Elem: elem, Shape: []int{4}, Strides: []int{1}, Len: 4}, {Elem: elem, Len: 1}} {
			a, _ := New(tensor)
			a.Randomize(1, 0, 1)
			var file bytes.Buffer
			if err := a.WriteNPY(&file); err != nil {
				t.Fatal(err)
			}
			header, _, _ := bytes.Cut(file.Bytes(), []byte("\n"))
			if want := "'shape': " + []string{"()", "(4,)", "(2, 3)"}[len(tensor.Shape)]; (len(header)+1)%64 != 0 ||
				!bytes.Contains(header, []byte(descr)) || !bytes.Contains(header, []byte(want)) {
				t.Errorf("%v: header %q", elem, header)
			}
			back, err := ReadNPY(file.Bytes(), tensor)
			if diff := cmp.Diff(a.Data, back.Data); err != nil || diff != "" {
				t.Errorf("%v: %v %s", elem, err, diff)
			}
		}
	}
}

func TestRandomValuesCoverTheirRangeOnAnyMachine(t *testing.T) {
	const n = 300_001
	for _, elem := range []ir.Type{ir.F32, ir.F16, ir.I8, ir.I64} {
		tensor := runtime.Tensor{Elem: elem, Shape: []int{n}, Strides: []int{1}, Len: n}
		a, _ := New(tensor)
		b, _ := New(tensor)
		a.Randomize(7, -3, 5)
		cores := goruntime.GOMAXPROCS(1)
		b.Randomize(7, -3, 5)
		goruntime.GOMAXPROCS(cores)
		if !bytes.Equal(a.Data, b.Data) {
			t.Errorf("%v: the values depend on the number of cores", elem)
		}
		if b.Randomize(8, -3, 5); bytes.Equal(a.Data, b.Data) {
			t.Errorf("%v: the values do not depend on the seed", elem)
		}
		values, mean := Values[float64](a), 0.0
		for _, x := range values {
			mean += x / n
		}
		if low, high := slices.Min(values), slices.Max(values); low < -3 || low > -2.99 || high > 5 || high < 4.99 || math.Abs(mean-1) > 0.02 {
			t.Errorf("%v: from %v to %v, with mean %v", elem, low, high, mean)
		}
	}
}

func TestAnArrayBeyondMemoryIsRefused(t *testing.T) {
	if _, err := New(runtime.Tensor{Elem: ir.F64, Len: 1 << 62}); err == nil {
		t.Error("2^62 elements were allocated")
	}
}

func FuzzReadNPY(f *testing.F) {
	f.Add(npy[float32]("<f4", "False", "(2, 3)", 1, 2, 3, 4, 5, 6))
	f.Add(npy[int16](">i2", "True", "(2, 3)", 1, 2, 3, 4, 5, 6))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, elem := range []ir.Type{ir.F16, ir.I8} {
			if a, err := ReadNPY(file, columnMajor(elem)); err == nil && len(a.Data) != a.Bytes() {
				t.Errorf("read %d bytes", len(a.Data))
			}
		}
	})
}

func BenchmarkRandomize(b *testing.B) {
	a, _ := New(runtime.Tensor{Elem: ir.F16, Len: 1 << 26})
	b.SetBytes(int64(len(a.Data)))
	for b.Loop() {
		a.Randomize(1, -1, 1)
	}
}
