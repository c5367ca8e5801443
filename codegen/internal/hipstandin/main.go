// Command hipstandin is the half of the stand-in HIP runtime that plays the
// GPUs: it holds their memory, checks each launch against the code object's
// metadata, and runs it on the simulator. The library in c/ starts it and sends
// requests to its standard input. The script named build makes both.
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"
)

// The operations and outcomes, as in c/link.h.
const (
	opAlloc = iota
	opFree
	opWrite
	opRead
	opLoad
	opFind
	opLaunch
)

const (
	done = iota
	invalid
	exhausted
	unreadable
	missing
	blockTooLarge
	faulted
)

type request struct {
	Operation, GPU uint64
	Words          [8]uint64
	Length         uint64
}

// reply is an outcome with its value or bytes, or with the reason for a failure.
type reply struct {
	outcome, value uint64
	data           []byte
	err            error
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("HIP stand-in: ")
	if err := serve(bufio.NewReader(os.Stdin), os.Stdout); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func serve(in io.Reader, out io.Writer) error {
	gpus := map[uint64]*gpu{}
	for {
		var r request
		if err := binary.Read(in, binary.NativeEndian, &r); err != nil {
			return err
		}
		payload := make([]byte, r.Length)
		if _, err := io.ReadFull(in, payload); err != nil {
			return err
		}
		if gpus[r.GPU] == nil {
			gpus[r.GPU] = &gpu{}
		}
		answer := gpus[r.GPU].handle(r, payload)
		if answer.err != nil {
			log.Print(answer.err)
		}
		if err := binary.Write(out, binary.NativeEndian, []uint64{answer.outcome, answer.value, uint64(len(answer.data))}); err != nil {
			return err
		}
		if _, err := out.Write(answer.data); err != nil {
			return err
		}
	}
}
