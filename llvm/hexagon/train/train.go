package main

import (
	"context"
	"log"
	"math/rand/v2"

	"slotwise/llvm/hexagon/vliw"
	"slotwise/models"
	"slotwise/models/ops"
)

// generation is how many searches to make of each function, and the work for each op in one.
type generation struct {
	searches int
	work     int64
}

// The first policies are not worth much search.
var generations = []generation{{1, 1500}, {2, 1500}, {3, 3000}, {4, 3000}, {4, 3000}}

const (
	keepOneIn = 24 // of the experiences that gained nothing, which are nearly all
	maxGain   = 2  // a rare windfall would outweigh many usual gains

	epochs       = 20
	batchSize    = 512
	learningRate = 0.01 // falling to 0
	weightDecay  = 0.05
)

// train returns the weights that fit what all the generations saw. The first searches under random weights.
func train(ctx context.Context, functions []*vliw.Function, generations []generation, random *rand.Rand) ([]float32, error) {
	network := vliw.NewNetwork()
	weights := network.Params.Initial(random)
	var seen []vliw.Experience
	gains := 0
	observe := func(e *vliw.Experience) {
		if e.Gain > 0 {
			gains++
			seen = append(seen, *e)
		} else if random.IntN(keepOneIn) == 0 {
			seen = append(seen, *e)
			seen[len(seen)-1].Work *= keepOneIn
		}
	}
	for i, g := range generations {
		sum := 0.0
		for _, f := range functions {
			for range g.searches {
				improved := f.Clone()
				if err := improved.Improve(ctx, vliw.Options{Work: g.work * int64(f.Ops()), Seed: random.Uint64(), Policy: weights, Observe: observe}); err != nil {
					return nil, err
				}
				sum += improved.Cycles().Likely() / f.Cycles().Likely()
			}
		}
		weights = network.Params.Initial(random)
		fit(network, weights, seen, random)
		log.Printf("generation %d left %.4f of the cycles; %d experiences so far, %d with a gain", i, sum/float64(len(functions)*g.searches), len(seen), gains)
	}
	return weights, nil
}

// fit is Poisson regression, with an action's work as its exposure. Over like experiences,
// work·e^y − gain·y is least where e^y is their gain over their work.
func fit(network *vliw.Network, weights []float32, seen []vliw.Experience, random *rand.Rand) {
	var (
		adam           models.Adam
		x, dy, dHidden ops.Matrix
	)
	gradient, batches := make([]float32, len(weights)), len(seen)/batchSize
	x.Resize(batchSize, vliw.Features)
	for epoch := range epochs {
		order := random.Perm(len(seen))
		for batch := range batches {
			rows := order[batch*batchSize:][:batchSize]
			for i, at := range rows {
				copy(x.Row(i), seen[at].Features[:])
			}
			network.Params.Bind(weights, gradient) // again for each step, since it keeps the weights' transposes
			y := network.Forward(x)
			dy.Zero(batchSize, vliw.Actions)
			for i, at := range rows {
				e := &seen[at]
				expected := float32(e.Work / vliw.RateWork * ops.Exp(y.Row(i)[e.Action]))
				dy.Row(i)[e.Action] = (expected - min(e.Gain, maxGain)) / batchSize
			}
			clear(gradient)
			network.Output.Backward(dy, &dHidden)
			network.Hidden.Backward(dHidden, nil)
			models.ClipNorm(gradient, 1)
			rate := learningRate * (1 - float32(epoch*batches+batch)/float32(epochs*batches))
			adam.Step(weights, gradient, rate)
			ops.Scale(weights, 1-float32(rate*weightDecay))
		}
	}
}
