package passes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/nearest"
)

// maxPipelineDepth limits the nesting in a pipeline's text.
const maxPipelineDepth = 64

// anyOp, in the place of an op's name, stands for every op that is isolated from above.
const anyOp = "any"

// Pipeline is passes in order. It is a pass itself.
type Pipeline []Pass

// Info implements Pass.
func (Pipeline) Info() Info { return Info{Name: "pipeline", Summary: "Run passes in order"} }

// Run runs the passes, and verifies op after each.
func (p Pipeline) Run(ctx context.Context, op *ir.Op) error { return Manager{}.Run(ctx, op, p) }

// String spells the pipeline as ParsePipeline reads it.
func (p Pipeline) String() string {
	items := make([]string, len(p))
	for i, pass := range p {
		items[i] = spell(pass)
	}
	return strings.Join(items, ",")
}

func spell(pass Pass) string {
	switch pass := pass.(type) {
	case Pipeline:
		return pass.String()
	case Nested:
		return pass.String()
	}
	var settings []string
	for _, o := range Options(pass) {
		settings = append(settings, o.Name+"="+o.Value)
	}
	if settings == nil {
		return pass.Info().Name
	}
	return pass.Info().Name + "{" + strings.Join(settings, " ") + "}"
}

// Nested is a pass that runs a pipeline on each op of one kind directly inside its own op.
type Nested struct {
	On     string // such as "func.func", or "any" for every op that is isolated from above
	Passes Pipeline
}

// Info implements Pass.
func (n Nested) Info() Info { return Info{Name: n.On, Summary: "Run passes on each " + n.On} }

// Run implements Pass.
func (n Nested) Run(ctx context.Context, op *ir.Op) error { return Manager{}.Run(ctx, op, n) }

func (n Nested) String() string { return n.On + "(" + n.Passes.String() + ")" }

// ParsePipeline reads passes with commas between, as in "func.func(cse),linalg-to-gpu{arch=gfx942}".
// An outer "builtin.module(...)" around all of them names the op that the pipeline is run on, and is dropped.
func ParsePipeline(text string, known []Pass) (Pipeline, error) {
	p := pipelineParser{rest: text, known: known}
	pipeline, err := p.list(0)
	if err == nil && p.rest != "" {
		err = errors.New("expected ','")
	}
	if err != nil {
		return nil, fmt.Errorf("column %d of the pipeline: %w", len(text)-len(p.rest)+1, err)
	}
	if len(pipeline) == 1 {
		if root, ok := pipeline[0].(Nested); ok && (root.On == ir.ModuleOp.Name || root.On == anyOp) {
			return root.Passes, nil
		}
	}
	return pipeline, nil
}

type pipelineParser struct {
	rest  string
	known []Pass
}

const spaces = " \t\r\n"

func (p *pipelineParser) accept(punctuation string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, spaces), punctuation)
	return found
}

func (p *pipelineParser) list(depth int) (pipeline Pipeline, err error) {
	if depth > maxPipelineDepth {
		return nil, fmt.Errorf("nesting is deeper than the limit of %d levels", maxPipelineDepth)
	}
	if p.accept(""); p.rest == "" || p.rest[0] == ')' {
		return nil, nil
	}
	for more := true; more; more = p.accept(",") {
		pass, err := p.item(depth)
		if err != nil {
			return nil, err
		}
		pipeline = append(pipeline, pass)
	}
	return pipeline, nil
}

func (p *pipelineParser) item(depth int) (Pass, error) {
	p.accept("")
	start := p.rest
	name := start
	if end := strings.IndexAny(start, spaces+",(){}"); end >= 0 {
		name = start[:end]
	}
	if name == "" {
		return nil, errors.New("expected a pass's name")
	}
	if p.rest = start[len(name):]; p.accept("(") {
		passes, err := p.list(depth + 1)
		if err == nil && !p.accept(")") {
			err = errors.New("expected ',' or ')'")
		}
		return Nested{name, passes}, err
	}
	pass, err := Find(p.known, name)
	if err != nil {
		p.rest = start
		return nil, err
	}
	if !p.accept("{") {
		return pass, nil
	}
	end, err := indexOutside(p.rest, "}")
	if err != nil || end == len(p.rest) {
		return nil, errors.New("these options have no closing '}'")
	}
	if pass, err = Configure(pass, p.rest[:end]); err == nil {
		p.rest = p.rest[end+1:]
	}
	return pass, err
}

// Find returns the pass of that name.
func Find(known []Pass, name string) (Pass, error) {
	names := make([]string, len(known))
	for i, pass := range known {
		names[i] = pass.Info().Name
	}
	if i := slices.Index(names, name); i >= 0 {
		return known[i], nil
	}
	return nil, fmt.Errorf("unknown pass '%s'%s", name, nearest.Hint(name, names))
}
