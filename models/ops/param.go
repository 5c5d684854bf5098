package ops

import "math/rand/v2"

// Param is one named tensor of weights: a view of the flat weights, and one of the flat gradient.
type Param struct {
	Name        string
	Rows, Cols  int
	Value, Grad Matrix

	deviation  float32 // of its initial values
	transposed Matrix  // of no rows until it is needed
}

// Backward adds to Grad the gradient of x·Value, given that of the product.
func (p *Param) Backward(x, dy Matrix) { addTransposedProduct(p.Grad, x, dy) }

// Transposed returns Value's transpose, which carries a product's gradient back to its input.
// It is made once for each Bind.
func (p *Param) Transposed() Matrix {
	if p.transposed.Rows > 0 {
		return p.transposed
	}
	p.transposed.Resize(p.Cols, p.Rows)
	// Like any matrix that a kernel writes, that input has a multiple of 8 columns.
	for i := 0; i < p.Rows; i += 4 {
		a := p.Value.Row(i)
		b := p.Value.Row(i + 1)
		c := p.Value.Row(i + 2)
		d := p.Value.Row(i + 3)
		for j := range a {
			to := (*[4]float32)(p.transposed.Data[j*p.Rows+i:])
			to[0], to[1], to[2], to[3] = a[j], b[j], c[j], d[j]
		}
	}
	return p.transposed
}

// Params lays tensors out one after another in a flat slice.
type Params []*Param

// Weight adds a matrix whose initial values scale the variance of its input by gain.
func (ps *Params) Weight(name string, inputs, outputs int, gain float32) *Param {
	return ps.add(name, inputs, outputs, Sqrt(gain/float32(max(inputs, 1))))
}

// Bias adds rows that start as zeros.
func (ps *Params) Bias(name string, rows, cols int) *Param { return ps.add(name, rows, cols, 0) }

func (ps *Params) add(name string, rows, cols int, deviation float32) *Param {
	p := &Param{Name: name, Rows: rows, Cols: cols, deviation: deviation}
	*ps = append(*ps, p)
	return p
}

// Size returns the number of weights.
func (ps Params) Size() int {
	size := 0
	for _, p := range ps {
		size += p.Rows * p.Cols
	}
	return size
}

// Initial draws a fresh network's weights.
func (ps Params) Initial(random *rand.Rand) []float32 {
	weights := make([]float32, ps.Size())
	ps.Bind(weights, nil)
	for _, p := range ps {
		if p.deviation == 0 {
			continue
		}
		for i := range p.Value.Data {
			p.Value.Data[i] = p.deviation * Normal(random)
		}
	}
	return weights
}

// Bind points each tensor at its part of weights and, unless that is nil, of gradient.
func (ps Params) Bind(weights, gradient []float32) {
	at := 0
	for _, p := range ps {
		p.Value = View(weights[at:], p.Rows, p.Cols)
		p.transposed.Rows = 0
		if gradient != nil {
			p.Grad = View(gradient[at:], p.Rows, p.Cols)
		}
		at += p.Rows * p.Cols
	}
}
