package lit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// Tool runs a command's arguments and returns its exit code. It may be called from many goroutines.
// The Run method of an opt.Tool is one, and so is cli.Main.
type Tool func(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int

// Tools are commands by name.
type Tools map[string]Tool

// crashed is the code of a program that could not start, or that did not end by itself. "not" does not excuse it.
const crashed = -1

// program returns the tool that runs an executable, given by its path or by a name in PATH.
func program(name string) Tool {
	return func(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
		var messages bytes.Buffer
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &messages
		err := cmd.Run()
		_, _ = stderr.Write(messages.Bytes())
		if cmd.ProcessState == nil {
			fmt.Fprintln(stderr, err)
		}
		if bytes.Contains(messages.Bytes(), []byte("\ngoroutine ")) { // a Go panic exits like bad usage
			return crashed
		}
		return cmd.ProcessState.ExitCode()
	}
}

// runPipeline runs the commands one after another, each on all that the one before it printed.
func (tools Tools) runPipeline(ctx context.Context, commands []command, output io.Writer) (err error) {
	var piped []byte
	for _, c := range commands {
		if piped, err = tools.runCommand(ctx, c, piped); err != nil {
			return err
		}
	}
	_, err = output.Write(piped)
	return err
}

func (tools Tools) runCommand(ctx context.Context, c command, input []byte) (output []byte, err error) {
	negated := len(c.words) > 0 && c.words[0] == "not"
	if negated {
		c.words = c.words[1:]
	}
	if len(c.words) == 0 {
		return nil, errors.New("a command is missing")
	}
	if path, ok := c.redirects["<"]; ok {
		if input, err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	tool := tools[c.words[0]]
	if tool == nil {
		tool = program(c.words[0])
	}
	stdout, stderr := &bytes.Buffer{}, &bytes.Buffer{}
	if _, merged := c.redirects["2>&1"]; merged {
		stderr = stdout
	}
	if code := tool(ctx, c.words[1:], bytes.NewReader(input), stdout, stderr); code < 0 || negated != (code > 0) {
		if stderr != stdout {
			stdout.Write(stderr.Bytes())
		}
		return nil, fmt.Errorf("%s exited with %d\n%s", c.words[0], code, stdout)
	}
	for operator, stream := range map[string]*bytes.Buffer{">": stdout, "2>": stderr} {
		if path, ok := c.redirects[operator]; ok {
			err = errors.Join(err, os.WriteFile(path, stream.Bytes(), 0o666))
			stream.Reset()
		}
	}
	return stdout.Bytes(), err
}
