package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
)

// console is a command's streams. Results go to stdout; notes, from any goroutine, to stderr.
type console struct {
	tool   string
	stdin  io.Reader
	stdout *stickyWriter
	stderr io.Writer

	checkpoint checkpoint

	mutex  sync.Mutex
	warned map[string]bool
}

// stickyWriter keeps the first error, so that printing needs no checks.
type stickyWriter struct {
	w   io.Writer
	err error
	// muted drops what an earlier process has printed already.
	muted bool
}

func (s *stickyWriter) Write(p []byte) (n int, _ error) {
	if s.muted {
		return len(p), nil
	}
	if s.err == nil {
		n, s.err = s.w.Write(p)
	}
	return n, s.err
}

func (c *console) printf(format string, args ...any) { fmt.Fprintf(c.stdout, format, args...) }

func (c *console) notef(format string, args ...any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	fmt.Fprintf(c.stderr, format+"\n", args...)
}

// warn prints a warning once, however many compilations give it.
func (c *console) warn(warning error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.warned == nil {
		c.warned = map[string]bool{}
	}
	if text := warning.Error(); !c.warned[text] {
		c.warned[text] = true
		fmt.Fprintln(c.stderr, text)
	}
}

// standardInput keeps what it reads, for a restart, and does not wait for a terminal once the user has pressed Ctrl-C.
type standardInput struct {
	ctx  context.Context
	from io.Reader
	kept *[]byte
}

func (s standardInput) Read(p []byte) (int, error) {
	var (
		n      int
		buffer = make([]byte, min(len(p), 1<<16)) // a read that is given up must not write to p
		ended  = make(chan error, 1)
	)
	go func() {
		var err error
		n, err = s.from.Read(buffer)
		ended <- err
	}()
	select {
	case err := <-ended:
		*s.kept = append(*s.kept, buffer[:n]...)
		return copy(p, buffer[:n]), err
	case <-s.ctx.Done():
		return 0, s.ctx.Err()
	}
}
