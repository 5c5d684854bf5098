package search

import (
	"math"
	"slices"
	"strings"

	"slotwise/schema"
)

const (
	startup    = 10   // results before the model is used
	candidates = 24   // drawn for each suggestion
	goodShare  = 0.12 // of the results count as good,
	mostGood   = 25   // up to this many
	spread     = 0.8  // a kernel's width over the good points' standard deviation
	crossover  = 0.5  // the chance that a candidate's coordinate comes from another kernel
)

// tpe is the tree-structured Parzen estimator (Bergstra et al., 2011), with multivariate kernels.
// It fits one density to the good results and one to the rest, draws candidates from the first,
// and suggests the untried one where the first most exceeds the second.
//
// Where there are several boards, a random draw picks one, and only its results are read.
func (s *space) tpe(trials []Trial, known []standing) (schema.Params, bool) {
	base, order := s.base, ranking(known)
	if len(s.boardBy) > 0 {
		var ok bool
		if base, ok = s.random(trials, known); !ok {
			return base, false
		}
		board := s.board(&base)
		order = slices.DeleteFunc(order, func(i int) bool { return s.board(&trials[i].Params) != board })
	}
	good := min(int(math.Ceil(goodShare*float64(len(order)))), mostGood)
	for good > 0 && known[order[good-1]].failed() {
		good--
	}
	if len(order) < startup || good == 0 {
		return s.random(trials, known)
	}
	axes := slices.SortedFunc(slices.Values(s.axes), func(a, b *axis) int { return strings.Compare(a.Name, b.Name) })
	axes = slices.DeleteFunc(axes, func(a *axis) bool { return slices.Contains(s.boardBy, a.Name) })
	points := make([][]float64, len(order))
	for rank, i := range order {
		points[rank] = locate(axes, &trials[i].Params)
	}
	widths := bandwidths(axes, points[:good], len(order))
	above, below := newParzen(axes, points[:good], widths, true), newParzen(axes, points[good:], widths, false)

	random := newStream(s.seed, len(trials), "")
	var best schema.Params
	bestRatio := 0.0
	for range candidates {
		params := base
		for i, position := range above.draw(random) {
			params.Set(axes[i].Name, axes[i].value(position))
		}
		point := locate(axes, &params)
		promise := above.density(point, math.Inf(1))
		if ratio := promise / below.density(point, promise/bestRatio); ratio > bestRatio && s.wanted(&params) {
			best, bestRatio = params, ratio
		}
	}
	if bestRatio == 0 {
		return s.random(trials, known)
	}
	return best, true
}

func locate(axes []*axis, params *schema.Params) []float64 {
	point := make([]float64, len(axes))
	for i, axis := range axes {
		point[i] = axis.position(params.Get(axis.Name))
	}
	return point
}

// bandwidths returns each axis's kernel width: a standard deviation or, for listed values, the
// chance of drawing afresh. Widths follow the spread of the good points, so that the search
// narrows only along the axes that matter, and have a floor that sinks as results come in.
func bandwidths(axes []*axis, good [][]float64, results int) []float64 {
	widths := make([]float64, len(axes))
	count := float64(len(good))
	for i, axis := range axes {
		if axis.Distribution == nil {
			widths[i] = 1 / (1 + math.Sqrt(count))
			continue
		}
		var mean, variance float64
		for _, point := range good {
			mean += point[i] / count
		}
		for _, point := range good {
			variance += float64((point[i]-mean)*(point[i]-mean)) / count
		}
		widths[i] = max(spread*math.Sqrt(variance), 1.5/float64(min(results, 200)))
		if q := axis.Distribution.Q; q != 0 && axis.width > 0 {
			// A kernel must reach the neighbouring multiples.
			value := max(axis.value(mean).(float64), q)
			widths[i] = max(widths[i], min(1, 0.4*(axis.scale(value+q)-axis.scale(value))/axis.width))
		}
	}
	return widths
}

// parzen is a mixture of one kernel a point, and a flat one for the prior.
type parzen struct {
	axes    []*axis
	points  [][]float64
	widths  []float64
	weights []float64 // of each point, and last of the prior; they sum to 1
	heights []float64 // of each point's kernel, which is cut off at 0 and 1
}

// newParzen weighs the points equally or, with byRank, less the later they come.
func newParzen(axes []*axis, points [][]float64, widths []float64, byRank bool) *parzen {
	p := &parzen{axes: axes, points: points, widths: widths}
	total := 1.0
	for rank := range points {
		weight := 1.0
		if byRank {
			weight = float64(2*(len(points)-rank)-1) / float64(len(points))
		}
		p.weights, total = append(p.weights, weight), total+weight
	}
	p.weights = append(p.weights, 1)
	for i := range p.weights {
		p.weights[i] /= total
	}
	for k, point := range points {
		height := p.weights[k]
		for i, axis := range axes {
			if axis.Distribution != nil {
				inside := normalCDF((1-point[i])/widths[i]) - normalCDF(-point[i]/widths[i])
				height /= math.Sqrt2 * math.SqrtPi * widths[i] * inside
			}
		}
		p.heights = append(p.heights, height)
	}
	return p
}

func (p *parzen) draw(random *stream) []float64 {
	kernel := random.pick(p.weights)
	point := make([]float64, len(p.axes))
	for i, axis := range p.axes {
		k := kernel
		if random.uniform() < crossover {
			k = random.pick(p.weights)
		}
		switch {
		case k == len(p.points), axis.Distribution == nil && random.uniform() < p.widths[i]:
			point[i] = axis.draw(random)
		case axis.Distribution == nil:
			point[i] = p.points[k][i]
		default:
			for point[i] = -1; point[i] < 0 || point[i] > 1; {
				point[i] = p.points[k][i] + float64(p.widths[i]*random.normal())
			}
		}
	}
	return point
}

// density is relative to a flat distribution. It is +Inf if it passes the limit, which is quicker to find.
func (p *parzen) density(at []float64, limit float64) float64 {
	sum := p.weights[len(p.points)]
	for k, point := range p.points {
		height, squares := p.heights[k], 0.0
		for i, axis := range p.axes {
			switch {
			case axis.Distribution != nil:
				z := (at[i] - point[i]) / p.widths[i]
				squares += float64(z * z)
			case at[i] == point[i]:
				height *= p.widths[i] + float64((1-p.widths[i])*float64(len(axis.Values)))
			default:
				height *= p.widths[i]
			}
		}
		if sum += float64(height * exp(-0.5*squares)); sum > limit {
			return math.Inf(1)
		}
	}
	return sum
}
