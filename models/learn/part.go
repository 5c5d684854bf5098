package learn

import (
	"encoding/binary"
	"fmt"
	"math"

	"slotwise/models"
)

// sums holds the totals that metrics and normalisers are made from, under the indices below.
type sums [sumCount]float64

const (
	episodes = iota
	reward
	played // decisions made

	learned // decisions that a gradient was taken from
	losses
	entropy
	labelled // of those learned, the ones with a label
	agreed
	replayed // of those learned, the ones from an earlier policy
	divergence
	clippedRatios

	criticised // of those played, the ones that the critic valued
	returns
	returnSquares
	residuals
	residualSquares
	advantageSquares

	updates
	norms

	sumCount
)

func (s *sums) add(more []float64) {
	for i := range min(len(s), len(more)) {
		s[i] += more[i]
	}
}

// metrics returns the means that have any terms. schema.CommonMetrics explains them.
func (s *sums) metrics() map[string]float64 {
	metrics := map[string]float64{"episodes": s[episodes], "steps": s[played]}
	mean := func(name string, total, count int) {
		if s[count] > 0 {
			metrics[name] = s[total] / s[count]
		}
	}
	mean("reward", reward, episodes)
	mean("loss", losses, learned)
	mean("entropy", entropy, learned)
	mean("accuracy", agreed, labelled)
	mean("gradient_norm", norms, updates)
	if n := s[criticised]; n > 0 {
		// Until an epoch replays them, the episodes are the policy's own.
		metrics["kl"], metrics["clip_fraction"], metrics["explained_variance"] = 0, 0, 0
		mean("kl", divergence, replayed)
		mean("clip_fraction", clippedRatios, replayed)
		if spread := s[returnSquares] - s[returns]*s[returns]/n; spread > 1e-9*n {
			metrics["explained_variance"] = 1 - (s[residualSquares]-s[residuals]*s[residuals]/n)/spread
		}
	}
	return metrics
}

// part is a shard's contribution to an update.
type part struct {
	sums     sums
	gradient []float32 // of the summed loss
}

func (p *part) marshal() []byte {
	data := make([]byte, 0, 8*len(p.sums)+4*len(p.gradient))
	for _, x := range p.sums {
		data = order.AppendUint64(data, math.Float64bits(x))
	}
	return models.AppendFloats(data, p.gradient)
}

// unmarshal fills a part whose gradient already has its length.
func (p *part) unmarshal(data []byte) error {
	if want := 8*len(p.sums) + 4*len(p.gradient); len(data) != want {
		return fmt.Errorf("a shard's gradient has %d bytes, and this network's has %d", len(data), want)
	}
	n, err := binary.Decode(data, order, p.sums[:])
	models.DecodeFloats(p.gradient, data[n:])
	return err
}
