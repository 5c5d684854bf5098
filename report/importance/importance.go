// Package importance says how much each parameter of a sweep matters, by functional analysis of variance: Hutter,
// Hoos and Leyton-Brown, "An Efficient Approach for Assessing Hyperparameter Importance" (2014).
//
// Regression trees are fitted to the trials' scores. A tree is constant on boxes, so the variance of its mean over
// all parameters but one can be summed exactly. That variance, as a share of the tree's own, is the importance.
package importance

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
)

const (
	trees = 64
	// mostTrials bounds the trials that one tree is fitted to. Each tree draws its own.
	mostTrials = 500
	// rangeLevels is how finely a range of numbers is divided.
	rangeLevels = 256
)

// Factor is a parameter's level in each trial. Every level counts as equally likely.
type Factor struct {
	levels  int
	byTrial []int
	ordered bool
}

// Range returns the factor of numbers from a continuous range, which reaches from their least to their greatest.
func Range(values []float64) Factor {
	f := Factor{levels: rangeLevels, byTrial: make([]int, len(values)), ordered: true}
	if len(values) == 0 {
		return f
	}
	low, high := slices.Min(values), slices.Max(values)
	for i, value := range values {
		if high > low {
			f.byTrial[i] = min(int((value-low)/(high-low)*rangeLevels), rangeLevels-1)
		}
	}
	return f
}

// Steps returns the factor of numbers from a list, of which only the order counts.
func Steps(values []float64) Factor {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	f := Factor{levels: len(distinct), byTrial: make([]int, len(values)), ordered: true}
	for i, value := range values {
		f.byTrial[i], _ = slices.BinarySearch(distinct, value)
	}
	return f
}

// Choices returns the factor of values that have no order.
func Choices(values []string) Factor {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	f := Factor{levels: len(distinct), byTrial: make([]int, len(values))}
	for i, value := range values {
		f.byTrial[i], _ = slices.BinarySearch(distinct, value)
	}
	return f
}

// Share is the part of the scores' variance that a factor explains by itself, from 0 to 1.
// Low and High enclose the middle 95% of the trees' estimates.
type Share struct{ Mean, Low, High float64 }

// Analyse returns each factor's share. noise holds each score's standard error, or 0 where it is unknown.
// The same arguments give the same result.
func Analyse(factors []Factor, scores, noise []float64) []Share {
	shares := make([]Share, len(factors))
	if len(scores) < 2 || slices.Min(scores) == slices.Max(scores) {
		return shares
	}
	var spread [][]float64
	var shaking sync.WaitGroup
	if slices.Max(noise) > 0 { // noise widens the interval, but would bias the estimate if it were added there too
		shaking.Go(func() { spread = forest(factors, scores, noise) })
	}
	estimates := forest(factors, scores, nil)
	shaking.Wait()
	if spread == nil {
		spread = estimates
	}
	for f := range factors {
		if len(estimates[f]) == 0 || len(spread[f]) == 0 {
			continue
		}
		slices.Sort(spread[f])
		mean := stat.Mean(estimates[f], nil)
		shares[f] = Share{
			Mean: mean,
			Low:  min(mean, stat.Quantile(0.025, stat.Empirical, spread[f], nil)),
			High: max(mean, stat.Quantile(0.975, stat.Empirical, spread[f], nil)),
		}
	}
	return shares
}

// forest returns, by factor, the estimate of each tree that is not constant.
func forest(factors []Factor, scores, noise []float64) [][]float64 {
	random := rand.New(rand.NewPCG(1, 2))
	mean, deviation := stat.MeanStdDev(scores, nil)
	estimates := make([][]float64, len(factors))
	deck := random.Perm(len(scores))
	trials := deck[:min(len(deck), mostTrials)]
	for range trees {
		for i := range trials { // deals a new hand
			j := i + random.IntN(len(deck)-i)
			deck[i], deck[j] = deck[j], deck[i]
		}
		points := make([]point, len(trials))
		for i, trial := range trials {
			score := scores[trial]
			if noise != nil {
				score += noise[trial] * random.NormFloat64()
			}
			// Rubin's Bayesian bootstrap. The usual one drops a third of the trials, and on a small grid
			// those holes would credit a parameter that has no effect.
			weight := math.Max(random.ExpFloat64(), 1e-6)
			points[i] = point{score: (score - mean) / deviation, weight: weight}
		}
		for f, share := range fit(factors, trials, points, random).shares() {
			estimates[f] = append(estimates[f], share)
		}
	}
	return estimates
}
