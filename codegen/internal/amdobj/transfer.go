package amdobj

import "strings"

// Space is a way of addressing memory. Its value starts the mnemonics that use it.
type Space string

// The spaces.
const (
	Global  Space = "global"
	Buffer  Space = "buffer"
	Scratch Space = "scratch"
	LDS     Space = "ds"
	Scalar  Space = "s"
)

// Transfer is what a load or store moves for each lane.
type Transfer struct {
	Space  Space
	Store  bool
	Bytes  int
	Signed bool
	// Half says that only 16 bits of the register take part, and High that they are the upper ones.
	Half, High bool
	// PairStride is set for LDS instructions with two addresses: the bytes that their offsets count.
	PairStride int
}

var transferBytes = map[string]int{
	"byte": 1, "ubyte": 1, "sbyte": 1, "b8": 1, "u8": 1, "i8": 1,
	"short": 2, "ushort": 2, "sshort": 2, "b16": 2, "u16": 2, "i16": 2,
	"dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16, "dwordx8": 32, "dwordx16": 64,
	"b32": 4, "b64": 8, "b96": 12, "b128": 16, "b256": 32, "b512": 64,
}

var ldsRespelling = strings.NewReplacer(
	"read2st64", "load_2addr_stride64", "read2", "load_2addr", "read", "load",
	"write2st64", "store_2addr_stride64", "write2", "store_2addr", "write", "store")

// Transfer decodes the mnemonic of a plain load or store, in any generation's spelling.
func (in Instruction) Transfer() (t Transfer, ok bool) {
	words := strings.Split(ldsRespelling.Replace(in.Mnemonic), "_")
	if len(words) < 3 || words[1] != "load" && words[1] != "store" {
		return t, false
	}
	t.Space, t.Store = Space(words[0]), words[1] == "store"
	for _, word := range words[2:] {
		switch word {
		case "d16":
			t.Half = true
		case "hi":
			t.High = true
		case "2addr":
			t.PairStride = 1
		case "stride64":
			t.PairStride = 64
		default:
			if t.Bytes = transferBytes[word]; t.Bytes == 0 {
				return t, false
			}
			t.Signed = word[0] == 'i' || word == "sbyte" || word == "sshort"
		}
	}
	t.PairStride *= t.Bytes
	return t, t.Bytes > 0
}
