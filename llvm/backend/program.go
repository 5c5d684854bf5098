package backend

import (
	"context"
	"math/rand/v2"
	"slices"

	"slotwise/llvm/codegen"
	"slotwise/llvm/mir"
	"slotwise/models"
)

// Freeze returns a module's machine IR as Compile first sees it, which is all that ReadProgram needs.
func Freeze(ctx context.Context, family Family, module []byte) (string, error) {
	c, err := newCompilation(ctx, family, module, codegen.Options{})
	if err != nil {
		return "", err
	}
	text, _, err := c.llc.Compile(ctx, module, leave)
	return string(text), err
}

// Program is frozen code to train and score a policy on, with no LLVM at hand. It serves one goroutine.
type Program struct {
	family  Family
	version *version
	parts   []programPart
}

// programPart is a loop or a trace.
type programPart struct {
	search *search
	blocks []*block
	isLoop bool
}

// The sizes of the regions that a policy learns from, and is asked about.
const (
	minPolicyOps   = 6
	maxTrainingOps = 128
)

// ReadProgram reads what Freeze returned. It passes over the functions that Compile would decline.
func ReadProgram(family Family, text string) (*Program, error) {
	file, err := mir.Parse(text)
	if err != nil {
		return nil, err
	}
	v, err := newVersion(file)
	if err != nil {
		return nil, err
	}
	p := &Program{family: family, version: v}
	c := &compilation{family: family}
	for i := range file.Functions {
		if f, err := c.read(v, i); err == nil {
			p.addParts(c.newSearch(f, f, 1))
		}
	}
	return p, nil
}

func (p *Program) addParts(s *search) {
	done := map[*block]bool{}
	for _, b := range s.hottestFirst() {
		if done[b] {
			continue
		}
		part := programPart{s, []*block{b}, b.repeats()}
		if !part.isLoop {
			part.blocks = s.traceThrough(b, done)
		}
		if ops := part.size(); minPolicyOps <= ops && ops <= maxTrainingOps {
			p.parts = append(p.parts, part)
		}
	}
}

func (part programPart) size() int {
	ops := 0
	for _, b := range part.blocks {
		ops += size(b.body)
	}
	return ops
}

// Regions returns how many loops and traces the program has to learn from.
func (p *Program) Regions() int { return len(p.parts) }

// Region describes one of them: its opcodes in order, and its share of its function's time.
func (p *Program) Region(index int) (opcodes []string, share float64) {
	part := p.parts[index]
	for _, b := range part.blocks {
		for _, o := range b.body {
			opcodes = append(opcodes, o.parts[0].Opcode.Name)
		}
		share += float64(b.frequency * float64(size(b.body)))
	}
	s := part.search
	return opcodes, share / max(s.perOp*float64(s.size()), 1)
}

// Episode returns the list scheduling of a region, in one of the forms that Compile tries.
func (p *Program) Episode(index int, random *rand.Rand) models.Episode {
	part := p.parts[index]
	rewrite := slices.Clone[[]*op]
	if random.IntN(2) == 0 {
		rewrite = part.search.split
	}
	a := part.search.begin(part.blocks, part.isLoop, rewrite)
	e := newEpisode(a.region, random.Uint64())
	e.measureHeuristic()
	return e
}

// Improve returns what Compile would make of each function, but for llc's other settings.
func (p *Program) Improve(ctx context.Context, options codegen.Options) ([]codegen.Outcome, error) {
	without, err := codegen.ParseParts(options.Without)
	if err != nil {
		return nil, err
	}
	c := &compilation{Options: options, family: p.family, without: without}
	outcomes := make([]codegen.Outcome, len(p.version.file.Functions))
	for i := range outcomes {
		outcomes[i] = c.choose(ctx, []*version{p.version}, i).outcome
	}
	return outcomes, ctx.Err()
}
