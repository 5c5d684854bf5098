package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm/hexagon"
	"slotwise/llvm/hexagon/vliw"
	"slotwise/models/ops"
)

func TestFitFindsGainOverWork(t *testing.T) {
	random, network := rand.New(rand.NewPCG(1, 2)), vliw.NewNetwork()
	chances := [2][2]float32{{0.5, 0.1}, {0.1, 0.3}} // by the first feature and the action
	seen := make([]vliw.Experience, 16*batchSize)
	for i := range seen {
		e, feature := &seen[i], i&1
		e.Features[0], e.Action = float32(feature), i>>1&1
		e.Work = vliw.RateWork * float32(1+e.Action)
		if random.Float32() < chances[feature][e.Action] {
			e.Gain = 1
		}
	}
	fit(network, network.Params.Initial(random), seen, random)
	for _, e := range seen[:4] {
		got := math.Exp(float64(network.Forward(ops.View(e.Features[:], 1, vliw.Features)).Data[e.Action]))
		if want := float64(chances[int(e.Features[0])][e.Action] * vliw.RateWork / e.Work); math.Abs(got/want-1) > 0.3 {
			t.Errorf("feature %v, action %d: the rate is %v, not %v", e.Features[0], e.Action, got, want)
		}
	}
}

func TestTrainingIsRepeatable(t *testing.T) {
	llvmtest.Tool(t, "clang")
	module, _, err := hexagon.Load(t.Context(), "../../../examples/hexagon/train/trees.c", []string{"-ffreestanding"})
	if err != nil {
		t.Fatal(err)
	}
	functions, err := hexagon.Functions(t.Context(), module)
	if err != nil {
		t.Fatal(err)
	}
	var weights [3][]float32
	for i, schedule := range [][]generation{{{1, 9000}, {1, 1000}}, {{1, 9000}, {1, 1000}}, nil} {
		if weights[i], err = train(t.Context(), functions, schedule, rand.New(rand.NewPCG(1, 0))); err != nil {
			t.Fatal(err)
		}
	}
	// The last weights are the output's biases, which start at 0.
	if last := len(weights[0]) - 2; !slices.Equal(weights[0], weights[1]) || weights[0][last] == weights[2][last] {
		t.Error("training gives other weights each time, or leaves them as they began")
	}
}
