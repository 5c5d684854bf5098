package backend

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"slotwise/llvm"
	"slotwise/llvm/codegen"
	"slotwise/llvm/mir"
	"slotwise/models/learn"
)

// choice is the code that a function gets.
type choice struct {
	code        *mir.Function
	from        *version
	outcome     codegen.Outcome
	ownLoops    []codegen.Loop // in LLVM's code
	mustNotGrow bool           // it is optimised for size, and has been changed
}

// keep returns the choice of LLVM's own code instead, for a reason.
func (c choice) keep(own *version, code *mir.Function, reason string) choice {
	outcome := c.outcome
	outcome.Kept, outcome.From, outcome.After, outcome.OpsAfter = reason, "", outcome.Before, outcome.OpsBefore
	outcome.Loops = c.ownLoops
	return choice{code: code, from: own, outcome: outcome, ownLoops: c.ownLoops}
}

const (
	defaultEffort = 3
	// previewShare is the share of the effort that each version gets, before the best of them gets it all.
	previewShare = 1.0 / 16
	// margin is the share of its cycles that another version must save, since its blocks' frequencies differ a little.
	margin = 0.01
)

// choose improves one function of a module.
func (c *compilation) choose(ctx context.Context, versions []*version, index int) (chosen choice) {
	own := versions[0]
	source := own.file.Functions[index]
	chosen.outcome.Name = source.Name
	decline := func(reason any) choice {
		chosen.outcome.Understood = false
		return chosen.keep(own, source, fmt.Sprint(reason))
	}
	defer func() {
		if fault := recover(); fault != nil {
			chosen = decline(fmt.Sprint("a fault in slotwise: ", fault))
		}
	}()

	reference, err := c.read(own, index)
	if err != nil {
		return decline(err)
	}
	before, ops := reference.cycles(), reference.size()
	chosen.outcome = codegen.Outcome{Name: source.Name, Understood: true, Before: before, OpsBefore: ops}
	chosen.ownLoops = reference.loops()
	effort := math.Ldexp(1, c.Effort-defaultEffort)
	if c.Effort == 0 {
		effort = previewShare
	}

	chosen.from = c.preview(ctx, reference, versions, index, effort*previewShare)
	f := c.improved(ctx, reference, chosen.from, index, effort, false)
	chosen.outcome.After, chosen.outcome.OpsAfter = f.cycles(), f.size()
	chosen.outcome.Loops = f.loops()
	if chosen.outcome.After >= before {
		return chosen.keep(own, source, "no faster code was found")
	}
	chosen.code, chosen.outcome.From, chosen.mustNotGrow = f.write(), chosen.from.setting.String(), f.facts.isSmall()
	return chosen
}

// preview returns the version of a function that does best after a short search.
func (c *compilation) preview(ctx context.Context, reference *function, versions []*version, index int, effort float64) *version {
	var distinct []*version
	for _, v := range versions {
		code := v.file.Functions[index]
		isSeen := func(other *version) bool { return other.file.Functions[index].Code() == code.Code() }
		if !slices.ContainsFunc(distinct, isSeen) && roundTripObstacle(reference.arch, v, code) == "" {
			distinct = append(distinct, v)
		}
	}
	if len(distinct) < 2 || reference.facts.isSmall() {
		return versions[0]
	}

	best, least := versions[0], math.Inf(1)
	for i, v := range distinct {
		f := c.improved(ctx, reference, v, index, effort, true)
		if f == nil {
			continue
		}
		cost := f.cycles() * (1 + margin*float64(min(i, 1)))
		if cost += f.price * float64(f.size()); cost < least {
			best, least = v, cost
		}
	}
	return best
}

// improved returns a version of a function after a search, or nil if that version cannot be read.
func (c *compilation) improved(
	ctx context.Context, reference *function, v *version, index int, effort float64, isPreview bool,
) *function {
	f, err := c.read(v, index)
	if err != nil {
		return nil
	}
	s := c.newSearch(f, reference, effort)
	s.isPreview = isPreview
	s.improve(ctx)
	return f
}

// newSearch prices a version of a function by LLVM's own, so that versions compare.
func (c *compilation) newSearch(f, reference *function, effort float64) *search {
	name := fnv.New64()
	name.Write([]byte(f.source.Name))
	s := &search{
		function: f, without: c.without, effort: effort, random: rand.New(rand.NewPCG(uint64(c.Seed), name.Sum64())),
		perOp: reference.cycles() / float64(max(reference.size(), 1)),
	}
	f.price = growthPrice * s.perOp
	if c.Policy != nil && !c.without.Has(codegen.Policy) {
		s.player = learn.NewPlayer(c.Policy)
	}
	return s
}

// read takes one version of a function. The error says why it cannot be improved.
func (c *compilation) read(v *version, index int) (*function, error) {
	source := v.file.Functions[index]
	definition := v.functions[source.Name]
	switch {
	case definition == nil:
		return nil, errors.New("its name in the IR is not its symbol's")
	case v.exempt[source.Name], llvm.IsExempt(source.Name, c.Exempt):
		return nil, errors.New("it is exempt")
	}
	facts := newFacts(v.module, definition)
	facts.features, facts.isStrict = c.features(facts.attributes), c.StrictFP
	if obstacle := facts.obstacle(); obstacle != "" {
		return nil, errors.New(obstacle)
	}
	cpu, err := c.cpu(facts.attributes)
	if err != nil {
		return nil, err
	}
	return readFunction(cpu, facts, source)
}
