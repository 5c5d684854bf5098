package vliw

import (
	_ "embed" // for the weights
	"encoding/binary"
	"fmt"
	"sync"

	"slotwise/models/ops"
)

// Network is the move policy's: two layers, from a block's features to the logarithm of each action's rate.
// A rate is the cycles that an action saves on one run of the block, for each RateWork of work that it takes.
type Network struct {
	Params         ops.Params
	Hidden, Output *ops.Dense
}

// The network's sizes. Actions is rounded up to a multiple of 8, as the kernels need.
const (
	Features = 72
	hidden   = 64
	Actions  = 16
)

// RateWork is the work that a rate refers to.
const RateWork = 1 << 16

// NewNetwork returns one that serves one goroutine, once its Params are bound to weights.
func NewNetwork() *Network {
	n := &Network{}
	n.Hidden = ops.NewDense(&n.Params, "hidden", Features, hidden, 2, ops.ReLU)
	n.Output = ops.NewDense(&n.Params, "output", hidden, Actions, 0.01, ops.Linear)
	return n
}

// Forward returns a row for each row of features. It is valid until the next call.
func (n *Network) Forward(features ops.Matrix) ops.Matrix {
	return n.Output.Forward(n.Hidden.Forward(features))
}

//go:embed policy.f32
var shipped []byte

// ShippedPolicy returns the weights that llvm/hexagon/train made.
var ShippedPolicy = sync.OnceValue(func() []float32 {
	weights := make([]float32, NewNetwork().Params.Size())
	if read, err := binary.Decode(shipped, binary.LittleEndian, weights); read != len(shipped) {
		panic(fmt.Sprintf("policy.f32 is for another network: %v", err))
	}
	return weights
})
