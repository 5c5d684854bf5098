package ops

import "math"

// A panel holds the kernels for a band of so many columns. portable.go says what each computes.
type panel struct {
	cols    int
	product func(dst, init, a, b []float32,
		rows, inner, dstStride, initStride, aRow, aInner, bStride int, floor float32)
	gather func(dst, init, src, weights []float32, starts, index []int32,
		rows, dstStride, initStride, srcStride int, floor float32)
	scatter func(dst, src, weights []float32, starts, index []int32, rows, dstStride, srcStride int)
	pool    func(mean, most, src []float32, starts []int32, rows, dstStride, srcStride int)
	unpool  func(dSrc, src, most, dMean, dMost []float32, starts []int32, rows, poolStride, srcStride int)
	mask    func(dy, y []float32, rows, stride int)
}

// A kernelSet is one instruction set's kernels.
type kernelSet struct {
	name   string
	panels []panel // widest first, down to 8 columns
	dots   func(dst, a, b []float32, aIndex, bIndex []int32, cols, aStride, bStride int)
	exps   func(x []float32)
}

// kernelSets holds those that this CPU runs, fastest first.
var kernelSets = append(vectorKernels(), kernelSet{"portable", []panel{portable(32), portable(8)}, dots, exps})

var active = &kernelSets[0]

// Kernels names the instruction set in use.
func Kernels() string { return active.name }

// panels yields bands that cover so many columns, each with its first column.
func panels(cols int) func(func(int, *panel) bool) {
	return func(yield func(int, *panel) bool) {
		all := active.panels
		for at := 0; at < cols; {
			if all[0].cols > cols-at {
				all = all[1:]
				continue
			}
			if !yield(at, &all[0]) {
				return
			}
			at += all[0].cols
		}
	}
}

// Activation is what a kernel applies to its result.
type Activation bool

// The activations.
const (
	Linear Activation = false
	ReLU   Activation = true
)

func (a Activation) floor() float32 {
	if a == ReLU {
		return 0
	}
	return float32(math.Inf(-1))
}

const maxCols = 4096

var zeros [maxCols]float32

// Zeros returns the matrix from which a fresh sum starts.
func Zeros(cols int) Matrix { return Matrix{Rows: 1, Cols: cols, Data: zeros[:cols]} }

// Product sets dst to act(init + a·b). init may be dst.
func Product(dst, init, a, b Matrix, act Activation) {
	a.need(dst.Rows, b.Rows)
	product(&dst, &init, a.Data, a.Stride, 1, &b, act)
}

// addTransposedProduct adds aᵀ·b to dst.
func addTransposedProduct(dst, a, b Matrix) {
	// A chunk of a and b stays in the first-level cache while every tile of dst reads it.
	const chunk = 64
	a.need(b.Rows, dst.Rows)
	for first := 0; first < b.Rows; first += chunk {
		part := Matrix{Rows: min(chunk, b.Rows-first), Cols: b.Cols, Stride: b.Stride, Data: b.Data[first*b.Stride:]}
		product(&dst, &dst, a.Data[first*a.Stride:], 1, a.Stride, &part, Linear)
	}
}

var one = []float32{1}

// AddRows adds each row of src to dst's one row.
func AddRows(dst, src Matrix) { product(&dst, &dst, one, 0, 0, &src, Linear) }

func product(dst, init *Matrix, a []float32, aRow, aInner int, b *Matrix, act Activation) {
	dst.need(dst.Rows, b.Cols)
	init.need(dst.Rows, b.Cols)
	b.need(b.Rows, b.Cols)
	if dst.Rows == 0 {
		return
	}
	for at, p := range panels(dst.Cols) {
		p.product(dst.Data[at:], init.Data[at:], a, b.Data[min(at, len(b.Data)):],
			dst.Rows, b.Rows, dst.Stride, init.Stride, aRow, aInner, b.Stride, act.floor())
	}
}

// Gather sets dst to act(init + s·src). init may be dst.
func Gather(dst, init Matrix, s *Sparse, src Matrix, act Activation) {
	gather(&dst, &init, s, s.weights, &src, act)
}

func gather(dst, init *Matrix, s *Sparse, weights []float32, src *Matrix, act Activation) {
	dst.need(s.rows(), src.Cols)
	init.need(s.rows(), src.Cols)
	src.need(s.sources, src.Cols)
	if s.rows() == 0 {
		return
	}
	for at, p := range panels(dst.Cols) {
		p.gather(dst.Data[at:], init.Data[at:], src.Data[min(at, len(src.Data)):], weights[:len(s.index)],
			s.starts, s.index, s.rows(), dst.Stride, init.Stride, src.Stride, act.floor())
	}
}

// Scatter adds sᵀ·src to dst: the gradient of Gather.
func Scatter(dst Matrix, s *Sparse, src Matrix) { scatter(&dst, s, s.weights, &src) }

func scatter(dst *Matrix, s *Sparse, weights []float32, src *Matrix) {
	dst.need(s.sources, src.Cols)
	src.need(s.rows(), src.Cols)
	if len(s.index) == 0 {
		return
	}
	for at, p := range panels(dst.Cols) {
		p.scatter(dst.Data[at:], src.Data[at:], weights[:len(s.index)],
			s.starts, s.index, s.rows(), dst.Stride, src.Stride)
	}
}

// sampledDots sets dst[e] to the dot product of a's row aIndex[e] and b's row bIndex[e]. Every index is below rows.
func sampledDots(dst []float32, a, b *Matrix, aIndex, bIndex []int32, rows int) {
	a.need(rows, b.Cols)
	b.need(rows, b.Cols&^7)
	if len(dst) > 0 {
		active.dots(dst, a.Data, b.Data, aIndex[:len(dst)], bIndex[:len(dst)], a.Cols, a.Stride, b.Stride)
	}
}

// exponentiate applies Exp to each element, all of which lie from -87 to 88.
func exponentiate(x []float32) {
	whole := len(x) &^ 7
	if whole > 0 {
		active.exps(x[:whole])
	}
	exps(x[whole:])
}

// pool makes dst one row a segment of src: its mean, then its maximum.
// src must come from a ReLU, as the maximum starts from zero. An empty segment gives zeros.
func pool(dst *Matrix, s *Segments, src Matrix) {
	dst.Zero(s.Len(), 2*src.Cols)
	src.need(s.Rows(), src.Cols)
	if s.Rows() == 0 {
		return
	}
	for at, p := range panels(src.Cols) {
		p.pool(dst.Data[at:], dst.Data[src.Cols+at:], src.Data[at:], s.starts, s.Len(), dst.Stride, src.Stride)
	}
}

// unpool adds the gradient of pool to dSrc. Of rows that tie for a maximum, the first takes it.
func unpool(dSrc Matrix, s *Segments, src, pooled, dPooled Matrix) {
	needAlike(&dSrc, &src, s.Rows(), src.Cols)
	needAlike(&dPooled, &pooled, s.Len(), 2*src.Cols)
	if s.Rows() == 0 {
		return
	}
	for at, p := range panels(src.Cols) {
		p.unpool(dSrc.Data[at:], src.Data[at:], pooled.Data[src.Cols+at:],
			dPooled.Data[at:], dPooled.Data[src.Cols+at:],
			s.starts, s.Len(), pooled.Stride, src.Stride)
	}
}

// Mask turns the gradient of a ReLU's output y into that of its input.
func Mask(dy, y Matrix) {
	needAlike(&dy, &y, y.Rows, y.Cols)
	if y.Rows == 0 {
		return
	}
	for at, p := range panels(y.Cols) {
		p.mask(dy.Data[at:], y.Data[at:], y.Rows, y.Stride)
	}
}

func needAlike(a, b *Matrix, rows, cols int) {
	a.need(rows, cols)
	b.need(rows, cols)
	if a.Stride != b.Stride {
		panic("ops: a gradient's stride differs from its value's")
	}
}
