package importance

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// negligible is a difference between standardised scores, or their variance, that only rounding can have made.
const negligible = 1e-12

// point is a trial as one tree sees it.
type point struct{ score, weight float64 }

// axis is a factor as one tree sees it. Level n spans n to n+1.
type axis struct {
	level  []int // by point
	sorted []int // the points by level; those of a node stand together, in the same places on every axis
	// low and high bound the box of the node that is being grown.
	low, high int
	// steps holds, by level, how the tree's mean over all other axes changes on entering that level.
	steps []float64
}

// tree is a regression tree that is grown until its leaves are pure. It keeps only sums over them.
type tree struct {
	points []point
	axes   []axis
	random *rand.Rand

	mean, meanSquare float64 // over the whole space
	spare            []int
}

// fit grows a tree on points, which stand for the given trials.
func fit(factors []Factor, trials []int, points []point, random *rand.Rand) *tree {
	t := &tree{points: points, random: random}
	for _, factor := range factors {
		a := axis{high: factor.levels, steps: make([]float64, factor.levels+1), level: make([]int, len(trials))}
		for i, trial := range trials {
			a.level[i] = factor.byTrial[trial]
		}
		if !factor.ordered {
			a.orderByScore(points)
		}
		a.sortPoints()
		t.axes = append(t.axes, a)
	}
	t.grow(0, len(points))
	return t
}

// orderByScore renumbers the levels by their mean score, so that a cut can part the good choices from the bad.
func (a *axis) orderByScore(points []point) {
	sums, weights := make([]float64, a.high), make([]float64, a.high)
	for i, p := range points {
		sums[a.level[i]] += p.weight * p.score
		weights[a.level[i]] += p.weight
	}
	order := make([]int, a.high)
	for level := range order {
		order[level] = level
	}
	slices.SortFunc(order, func(x, y int) int { return cmp.Compare(sums[x]/weights[x], sums[y]/weights[y]) })
	place := make([]int, a.high)
	for i, level := range order {
		place[level] = i
	}
	for i, level := range a.level {
		a.level[i] = place[level]
	}
}

func (a *axis) sortPoints() {
	starts := make([]int, a.high+1)
	for _, level := range a.level {
		starts[level+1]++
	}
	for level := range a.high {
		starts[level+1] += starts[level]
	}
	a.sorted = make([]int, len(a.level))
	for i, level := range a.level {
		a.sorted[starts[level]] = i
		starts[level]++
	}
}

// cut parts a node's points along an axis, before a place in its sorted list.
type cut struct {
	axis  *axis
	place int
	gain  float64 // in the weighted sum of squares
}

// grow makes a node of the points at the places from begin until end.
func (t *tree) grow(begin, end int) {
	var sum, weight float64
	pure := true
	members := t.axes[0].sorted[begin:end]
	for _, i := range members {
		p := t.points[i]
		sum += p.weight * p.score
		weight += p.weight
		pure = pure && p.score == t.points[members[0]].score
	}
	mean := sum / weight
	var best cut
	if !pure {
		best = t.bestCut(begin, end, mean, weight)
	}
	if best.axis == nil {
		t.addLeaf(mean)
		return
	}
	a := best.axis
	below, above := a.level[a.sorted[best.place-1]], a.level[a.sorted[best.place]]
	border := (below + 1 + above + t.random.IntN(2)) / 2 // midway, with an odd level going to either side
	t.partition(begin, end, a, border)
	low, high := a.low, a.high
	a.high = border
	t.grow(begin, best.place)
	a.low, a.high = border, high
	t.grow(best.place, end)
	a.low = low
}

// bestCut returns the cut that removes most variance. It has no axis if the points stand in one place.
func (t *tree) bestCut(begin, end int, mean, weight float64) cut {
	best := cut{gain: -1}
	first := t.random.IntN(len(t.axes)) // so that ties favour no axis
	for n := range t.axes {
		a := &t.axes[(first+n)%len(t.axes)]
		var excess, leftWeight float64
		for place := begin + 1; place < end; place++ {
			last := a.sorted[place-1]
			p := t.points[last]
			excess += p.weight * (p.score - mean)
			leftWeight += p.weight
			if a.level[last] == a.level[a.sorted[place]] {
				continue
			}
			gain := excess * excess * weight / (leftWeight * (weight - leftWeight))
			if gain > best.gain+negligible {
				best = cut{a, place, gain}
			}
		}
	}
	return best
}

// partition moves a node's points that lie below a border on one axis ahead of the rest, on every axis.
func (t *tree) partition(begin, end int, by *axis, border int) {
	for n := range t.axes {
		members := t.axes[n].sorted[begin:end]
		lower, upper := members[:0], t.spare[:0]
		for _, i := range members {
			if by.level[i] < border {
				lower = append(lower, i)
			} else {
				upper = append(upper, i)
			}
		}
		copy(members[len(lower):], upper)
		t.spare = upper
	}
}

// extent returns the share of the axis that the current box covers.
func (a *axis) extent() float64 { return float64(a.high-a.low) / float64(len(a.steps)-1) }

func (t *tree) addLeaf(value float64) {
	volume := 1.0
	for n := range t.axes {
		volume *= t.axes[n].extent()
	}
	t.mean += volume * value
	t.meanSquare += volume * value * value
	for n := range t.axes {
		a := &t.axes[n]
		part := value * volume / a.extent()
		a.steps[a.low] += part
		a.steps[a.high] -= part
	}
}

// shares returns the part of the tree's variance that each axis explains alone, or nil if the tree is constant.
func (t *tree) shares() []float64 {
	total := t.meanSquare - t.mean*t.mean
	if total < negligible {
		return nil
	}
	shares := make([]float64, len(t.axes))
	for n, a := range t.axes {
		levels := a.steps[:len(a.steps)-1]
		var marginal, variance float64
		for _, step := range levels {
			marginal += step
			variance += (marginal - t.mean) * (marginal - t.mean) / float64(len(levels))
		}
		if variance > negligible {
			shares[n] = min(variance/total, 1)
		}
	}
	return shares
}
