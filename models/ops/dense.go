package ops

// Dense is the operator act(x·weight + bias).
type Dense struct {
	weight, bias *Param
	act          Activation
	x, y         Matrix
}

// NewDense adds a layer's tensors to params.
func NewDense(params *Params, name string, inputs, outputs int, gain float32, act Activation) *Dense {
	return &Dense{
		weight: params.Weight(name+".weight", inputs, outputs, gain),
		bias:   params.Bias(name+".bias", 1, outputs),
		act:    act,
	}
}

// Params implements Operator.
func (d *Dense) Params() Params { return Params{d.weight, d.bias} }

// Forward implements Operator.
func (d *Dense) Forward(x ...Matrix) Matrix {
	d.x = x[0]
	d.y.Resize(d.x.Rows, d.weight.Cols)
	Product(d.y, d.bias.Value.Repeated(), d.x, d.weight.Value, d.act)
	return d.y
}

// Backward implements Operator.
func (d *Dense) Backward(dy Matrix, dx ...*Matrix) {
	if dx[0] == nil {
		d.backwardToParams(dy)
		return
	}
	dx[0].Zero(d.x.Rows, d.x.Cols)
	d.AddBackward(dy, *dx[0])
}

// AddBackward is Backward for an input that has other readers too: it adds to dx.
func (d *Dense) AddBackward(dy, dx Matrix) {
	d.backwardToParams(dy)
	Product(dx, dx, dy, d.weight.Transposed(), Linear)
}

func (d *Dense) backwardToParams(dy Matrix) {
	if d.act == ReLU {
		Mask(dy, d.y)
	}
	d.weight.Backward(d.x, dy)
	AddRows(d.bias.Grad, dy)
}

// Readout gives each row one number: its dot product with a vector of weights.
type Readout struct {
	weight *Param
	rows   []int32 // 0, 1, 2, …
	x      Matrix
}

// NewReadout adds the vector to params.
func NewReadout(params *Params, name string, inputs int, gain float32) *Readout {
	return &Readout{weight: params.add(name, 1, inputs, Sqrt(gain/float32(inputs)))}
}

// Forward fills y, one element a row of x.
func (r *Readout) Forward(y []float32, x Matrix) {
	for len(r.rows) < x.Rows {
		r.rows = append(r.rows, int32(len(r.rows)))
	}
	r.x = x
	weight := r.weight.Value.Repeated()
	sampledDots(y[:x.Rows], &weight, &x, r.rows, r.rows, x.Rows)
}

// Backward adds to the weights' gradient, and makes dx that of x.
func (r *Readout) Backward(dy []float32, dx *Matrix) {
	column := View(dy, r.x.Rows, 1)
	r.weight.Backward(column, r.x)
	dx.Resize(r.x.Rows, r.x.Cols)
	Product(*dx, Zeros(r.x.Cols), column, r.weight.Value, Linear)
}

// Pooling is the operator that gives each segment of its input one row: its mean, then its maximum.
// The input must come from a ReLU.
type Pooling struct {
	Segments Segments
	x, y     Matrix
}

// Params implements Operator.
func (p *Pooling) Params() Params { return nil }

// Forward implements Operator.
func (p *Pooling) Forward(x ...Matrix) Matrix {
	p.x = x[0]
	pool(&p.y, &p.Segments, p.x)
	return p.y
}

// Backward implements Operator.
func (p *Pooling) Backward(dy Matrix, dx ...*Matrix) {
	dx[0].Zero(p.x.Rows, p.x.Cols)
	p.AddBackward(dy, *dx[0])
}

// AddBackward is Backward for an input that has other readers too: it adds to dx.
func (p *Pooling) AddBackward(dy, dx Matrix) { unpool(dx, &p.Segments, p.x, p.y, dy) }
