package cli

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/convir/convir/codegen/tune"
)

// checkpointVariable names the file in which a process leaves its checkpoint for the one that replaces it.
const checkpointVariable = "CONVIR_CHECKPOINT"

// checkpoint is how far a series of timings has come. After a kernel has faulted or hung, a
// GPU serves only a new process, so the tool starts itself again and goes on from here.
type checkpoint struct {
	Stdin        []byte
	Done, Failed int
	Shown        []shown
	Faults       []tune.Fault
}

type shown struct {
	Name    string
	Outcome tune.Outcome
}

// resume takes up the checkpoint of the process that this one replaced, if there was one.
func (c *console) resume() error {
	path := os.Getenv(checkpointVariable)
	if path == "" {
		return nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&c.checkpoint)
	}
	if err != nil {
		return fmt.Errorf("cannot go on from %s: %w", path, err)
	}
	c.stdin, c.stdout.muted = bytes.NewReader(c.checkpoint.Stdin), true
	return os.Remove(path)
}

// restart replaces the process, and returns only if it cannot. A program that embeds the tool is not replaced.
func (c *console) restart(fault error) error {
	if c.stdout.w != os.Stdout {
		return fault
	}
	c.notef("%v\nstarting again without that kernel", fault)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "convir-checkpoint-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(gob.NewEncoder(file).Encode(c.checkpoint), file.Close(), os.Setenv(checkpointVariable, file.Name())); err != nil {
		return err
	}
	return fmt.Errorf("cannot start again: %w", syscall.Exec(self, os.Args, os.Environ()))
}
