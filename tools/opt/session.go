package opt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/passes"
	"github.com/convir/convir/tools/internal/cmdline"
)

// session is one run of the tool over one input.
type session struct {
	*config
	stderr   io.Writer
	expected *expectations // nil without --verify-diagnostics
	clock    stopwatch
	failed   bool
}

func (s *session) process(ctx context.Context, name string, text []byte, out io.Writer) (err error) {
	if s.verifyDiagnostics {
		if s.expected, err = readExpectations(name, text); err != nil {
			return err
		}
	}
	if s.dumpPipeline {
		fmt.Fprintln(s.stderr, passes.Nested{On: ir.ModuleOp.Name, Passes: s.pipeline})
	}
	if err := s.processParts(passes.WithWarnings(ctx, s.report), s.parts(name, text), out); err != nil {
		return err
	}
	if s.expected != nil {
		for _, missing := range s.expected.unmet() {
			s.show(missing)
		}
	}
	if s.timing {
		s.clock.print(s.stderr)
	}
	if s.failed {
		return cmdline.ErrReported
	}
	return nil
}

func (s *session) parts(name string, text []byte) iter.Seq2[ir.Module, error] {
	if s.split {
		return asm.ParseEach(name, text, s.parse)
	}
	return func(yield func(ir.Module, error) bool) { yield(asm.Parse(name, text, s.parse)) }
}

// processParts goes on after a diagnostic, since the parts are independent. Any other error ends it.
func (s *session) processParts(ctx context.Context, parts iter.Seq2[ir.Module, error], out io.Writer) error {
	separator, start := "", time.Now()
	for module, err := range parts {
		s.clock.add("Parser", time.Since(start))
		if _, err := io.WriteString(out, separator); err != nil {
			return err
		}
		if err == nil {
			err = s.transform(ctx, module, out)
		}
		if diagnostic, ok := errors.AsType[*ir.Diagnostic](err); ok {
			s.report(diagnostic)
		} else if err != nil {
			return err
		}
		separator, start = asm.SplitMarker+"\n", time.Now()
	}
	return nil
}

func (s *session) transform(ctx context.Context, module ir.Module, out io.Writer) error {
	d := dumper{session: s, module: module}
	manager := passes.Manager{SkipVerify: !s.verifyEach, Before: d.beforePass, After: d.afterPass,
		Timed: func(pass passes.Pass, took time.Duration) { s.clock.add(title(pass), took) }}
	if err := manager.Run(ctx, module.Op, s.pipeline); err != nil {
		return err
	}
	if s.verifyRoundTrip {
		if err := s.roundTrip(module); err != nil {
			return err
		}
	}
	defer func(start time.Time) { s.clock.add("Output", time.Since(start)) }(time.Now())
	options := s.print
	options.AssumeVerified = s.verifyEach
	if err := asm.Print(out, module.Op, options); err != nil {
		return err
	}
	_, err := io.WriteString(out, ending(options))
	return err
}

// roundTrip compares generic forms, in which nothing can hide.
func (s *session) roundTrip(module ir.Module) error {
	generic := asm.PrintOptions{Generic: true}
	want := render(module.Op, generic)
	for _, text := range [][]byte{render(module.Op, asm.PrintOptions{}), want} {
		again, err := asm.Parse("<printed>", text, s.parse)
		if err != nil {
			return err
		}
		if !bytes.Equal(render(again.Op, generic), want) {
			return module.Errorf("is not the same once it is printed and read back")
		}
	}
	return nil
}

func render(op *ir.Op, options asm.PrintOptions) []byte {
	var text bytes.Buffer
	_ = asm.Print(&text, op, options) // a Buffer takes any write
	return text.Bytes()
}

// report shows a diagnostic, or with --verify-diagnostics complains if it was not expected.
func (s *session) report(d *ir.Diagnostic) {
	switch {
	case s.expected == nil:
		s.show(d)
	case !s.expected.meet(d) && !s.onlyExpected:
		s.show(d.Loc.Errorf("unexpected %s: %s", d.Severity, d.Message))
	}
}

func (s *session) show(d *ir.Diagnostic) {
	s.failed = s.failed || d.Severity == ir.SeverityError
	fmt.Fprintln(s.stderr, d)
}
