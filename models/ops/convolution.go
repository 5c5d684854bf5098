package ops

import "math"

// Convolution is the operator for one residual layer of a graph network:
//
//	y[i] = ReLU(x[i] + Σ relations r, Σ sources j of i in r, α[r,i,j] · (x[j]·W[r] + b[r]))
//
// Without attention, α is the relation's own weight. With it, each head has its share of the
// columns, and its own α: a softmax over i's sources of
//
//	LeakyReLU(source score of j + target score of i + bias of the link's type)
//
// The scores are further columns of W and b, so one product gives messages and scores alike.
type Convolution struct {
	relations []Relation
	width     int
	attention Attention
	project   *Dense
	typeBias  *Param // one row a link type, one column a head of a relation
	heads     []head

	messages, dMessages, y Matrix
	dAlpha, sums           []float32 // scratch: one a link, and one a node
}

// Attention describes a Convolution's attention. The zero value is none.
type Attention struct {
	Heads     int
	LinkTypes int
	// Abstain gives each softmax one more choice, of score 0, that carries no message.
	// Then even a lone source's weight depends on its score.
	Abstain bool
}

// A head is one attention head over one relation.
type head struct {
	relation     *Relation
	number       int // among all of the layer's heads
	from, to     int // its first column in the messages, and in the output
	alpha, slope []float32
}

const (
	leak = 0.2
	// Scores are clamped, not shifted by their maximum, which would take another pass over the links.
	scoreLimit = 60
)

// lineUp rounds a number of columns up, so that every row starts a cache line.
func lineUp(cols int) int { return (cols + 15) &^ 15 }

// NewConvolution adds a layer's tensors to params. The layer reads relations anew at each call.
func NewConvolution(
	params *Params, name string, relations []Relation, width int, gain float32, attention Attention,
) *Convolution {
	c := &Convolution{relations: relations, width: width, attention: attention}
	scored := len(relations) * attention.Heads
	c.project = NewDense(params, name, width, len(relations)*width+lineUp(2*scored), gain, Linear)
	if scored > 0 {
		c.typeBias = params.Bias(name+".type_bias", attention.LinkTypes, lineUp(scored))
	}
	for r := range relations {
		for to := 0; to < width; to += c.headWidth() {
			c.heads = append(c.heads, head{relation: &relations[r], number: len(c.heads), from: r*width + to, to: to})
		}
	}
	return c
}

func (c *Convolution) headWidth() int { return c.width / max(c.attention.Heads, 1) }

// scoreColumn holds a head's source scores. Its target scores follow.
func (c *Convolution) scoreColumn(h *head) int { return len(c.relations)*c.width + 2*h.number }

// Params implements Operator.
func (c *Convolution) Params() Params {
	if c.typeBias == nil {
		return c.project.Params()
	}
	return append(c.project.Params(), c.typeBias)
}

// Forward implements Operator.
func (c *Convolution) Forward(x ...Matrix) Matrix {
	c.messages = c.project.Forward(x[0])
	c.y.Resize(x[0].Rows, c.width)
	cols := c.headWidth()
	for i := range c.heads {
		h := &c.heads[i]
		if c.typeBias == nil {
			h.alpha = h.relation.weights
		} else {
			c.attend(h)
		}
		y := c.y.columns(h.to, cols)
		messages := c.messages.columns(h.from, cols)
		sum := y
		if h.from < c.width {
			sum = x[0].columns(h.to, cols)
		}
		last := h.relation == &c.relations[len(c.relations)-1]
		gather(&y, &sum, &h.relation.Sparse, h.alpha, &messages, Activation(last))
	}
	return c.y
}

var slopeBySign = [2]float32{1, leak}

// attend computes a head's α, and the slope of each link's LeakyReLU. Its loops run over all
// links at once: a loop over one node's few links would mispredict its end nearly every time.
func (c *Convolution) attend(h *head) {
	r := h.relation
	links := len(r.index)
	h.alpha, h.slope, c.sums = resized(h.alpha, links), resized(h.slope, links), resized(c.sums, r.rows())
	alpha := h.alpha[:links]
	slopes := h.slope[:links]
	targets := r.targets[:links]
	types := r.types[:links]
	sums := c.sums
	scores := c.messages.columns(c.scoreColumn(h), 2).Data
	stride := c.messages.Stride
	bias := c.typeBias.Value.Data[h.number:]
	biasStride := c.typeBias.Cols
	for e, source := range r.index {
		score := scores[int(source)*stride] + scores[int(targets[e])*stride+1] + bias[int(types[e])*biasStride]
		slope := slopeBySign[math.Float32bits(score)>>31]
		score = float32(score * slope)
		if score > scoreLimit {
			score, slope = scoreLimit, 0
		} else if score < -scoreLimit {
			score, slope = -scoreLimit, 0
		}
		alpha[e], slopes[e] = score, slope
	}
	exponentiate(alpha)
	var abstention float32
	if c.attention.Abstain {
		abstention = 1
	}
	for i := range sums {
		sums[i] = abstention
	}
	for e, target := range targets {
		sums[target] += alpha[e]
	}
	for e, target := range targets {
		alpha[e] /= sums[target]
	}
}

// Backward implements Operator. The residual path makes dy the start of the input's gradient.
func (c *Convolution) Backward(dy Matrix, dx ...*Matrix) {
	Mask(dy, c.y)
	c.dMessages.Zero(c.messages.Rows, c.messages.Cols)
	cols := c.headWidth()
	for i := range c.heads {
		h := &c.heads[i]
		dSum := dy.columns(h.to, cols)
		dMessages := c.dMessages.columns(h.from, cols)
		scatter(&dMessages, &h.relation.Sparse, h.alpha, &dSum)
		if c.typeBias != nil {
			messages := c.messages.columns(h.from, cols)
			c.dAlpha = resized(c.dAlpha, len(h.alpha))
			sampledDots(c.dAlpha, &dSum, &messages, h.relation.targets, h.relation.index, h.relation.rows())
			c.attendBackward(h)
		}
	}
	if dx[0] == nil {
		c.project.backwardToParams(c.dMessages)
		return
	}
	c.project.AddBackward(c.dMessages, dy)
	*dx[0] = dy
}

// attendBackward carries dAlpha back to the scores and the types' biases.
func (c *Convolution) attendBackward(h *head) {
	r := h.relation
	links := len(r.index)
	alpha := h.alpha[:links]
	dAlpha := c.dAlpha[:links]
	slopes := h.slope[:links]
	targets := r.targets[:links]
	types := r.types[:links]
	means := c.sums
	dScores := c.dMessages.columns(c.scoreColumn(h), 2).Data
	stride := c.dMessages.Stride
	dBias := c.typeBias.Grad.Data[h.number:]
	biasStride := c.typeBias.Cols
	clear(means)
	for e, target := range targets {
		means[target] += float32(alpha[e] * dAlpha[e])
	}
	for e, source := range r.index {
		d := float32(alpha[e] * (dAlpha[e] - means[targets[e]]) * slopes[e])
		dScores[int(source)*stride] += d
		dScores[int(targets[e])*stride+1] += d
		dBias[int(types[e])*biasStride] += d
	}
}
