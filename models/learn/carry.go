package learn

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// step is what a loss needs to know of one decision. The observation is not carried: a replay can make it again.
type step struct {
	action                            int32
	logProbability, advantage, target float32 // PPO
	advice                            uint64  // imitation

	value, potential float32 // used only until the advantage is known, and not carried
}

// A carry is a sequence of problems, each its seed, a count of steps, and those steps.
const (
	problemBytes = 8 + 4
	stepBytes    = 4*4 + 8
)

var (
	order       = binary.LittleEndian
	errCutShort = errors.New("a shard's episodes are cut short")
)

func appendProblem(carry []byte, seed uint64, steps []step) []byte {
	carry = slices.Grow(carry, problemBytes+stepBytes*len(steps))
	carry = order.AppendUint32(order.AppendUint64(carry, seed), uint32(len(steps)))
	for _, s := range steps {
		carry = order.AppendUint32(carry, uint32(s.action))
		for _, x := range [...]float32{s.logProbability, s.advantage, s.target} {
			carry = order.AppendUint32(carry, math.Float32bits(x))
		}
		carry = order.AppendUint64(carry, s.advice)
	}
	return carry
}

// cutProblem reads a carry's first problem.
func cutProblem(carry []byte) (seed uint64, steps []step, rest []byte, err error) {
	if len(carry) < problemBytes {
		return 0, nil, nil, errCutShort
	}
	seed, count, rest := order.Uint64(carry), int(order.Uint32(carry[8:])), carry[problemBytes:]
	if count > len(rest)/stepBytes {
		return 0, nil, nil, errCutShort
	}
	float := func(at int) float32 { return math.Float32frombits(order.Uint32(rest[at:])) }
	steps = make([]step, count)
	for i := range steps {
		steps[i] = step{
			action: int32(order.Uint32(rest)), logProbability: float(4), advantage: float(8), target: float(12),
			advice: order.Uint64(rest[16:]),
		}
		rest = rest[stepBytes:]
	}
	return seed, steps, rest, nil
}
