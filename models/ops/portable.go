package ops

// A band is a number of columns. Its methods are the portable kernels, which define, to the
// bit, what the assembly must compute. Strides count elements, and rows is never 0.
type band int

func portable(cols band) panel {
	return panel{int(cols), cols.product, cols.gather, cols.scatter, cols.pool, cols.unpool, cols.mask}
}

func accumulate(sum []float32, scale float32, row []float32) {
	for j, x := range row[:len(sum)] {
		sum[j] = FMA(scale, x, sum[j])
	}
}

// raise keeps NaN, so that a run that has diverged is seen to.
func raise(row []float32, floor float32) {
	for j, x := range row {
		if floor > x {
			row[j] = floor
		}
	}
}

func (n band) product(
	dst, init, a, b []float32, rows, inner, dstStride, initStride, aRow, aInner, bStride int, floor float32,
) {
	for i := range rows {
		sum := dst[i*dstStride:][:n]
		copy(sum, init[i*initStride:])
		for k := range inner {
			accumulate(sum, a[i*aRow+k*aInner], b[k*bStride:])
		}
		raise(sum, floor)
	}
}

func (n band) gather(
	dst, init, src, weights []float32, starts, index []int32, rows, dstStride, initStride, srcStride int, floor float32,
) {
	for i := range rows {
		sum := dst[i*dstStride:][:n]
		copy(sum, init[i*initStride:])
		for e := starts[i]; e < starts[i+1]; e++ {
			accumulate(sum, weights[e], src[int(index[e])*srcStride:])
		}
		raise(sum, floor)
	}
}

func (n band) scatter(dst, src, weights []float32, starts, index []int32, rows, dstStride, srcStride int) {
	for i := range rows {
		for e := starts[i]; e < starts[i+1]; e++ {
			accumulate(dst[int(index[e])*dstStride:][:n], weights[e], src[i*srcStride:])
		}
	}
}

// pool leaves an empty segment's results as they are.
func (n band) pool(mean, most, src []float32, starts []int32, rows, dstStride, srcStride int) {
	for i := range rows {
		first, end := int(starts[i]), int(starts[i+1])
		if first == end {
			continue
		}
		for j := range int(n) {
			var sum, top float32
			for r := first; r < end; r++ {
				x := src[r*srcStride+j]
				sum += x
				if x > top {
					top = x
				}
			}
			mean[i*dstStride+j] = sum / float32(end-first)
			most[i*dstStride+j] = top
		}
	}
}

func (n band) unpool(dSrc, src, most, dMean, dMost []float32, starts []int32, rows, poolStride, srcStride int) {
	for i := range rows {
		first, end := int(starts[i]), int(starts[i+1])
		for j := range int(n) {
			at := i*poolStride + j
			share, prize := dMean[at]/float32(end-first), dMost[at]
			for r := first; r < end; r++ {
				var won float32
				if src[r*srcStride+j] == most[at] {
					won, prize = prize, 0
				}
				dSrc[r*srcStride+j] += share + won
			}
		}
	}
}

func (n band) mask(dy, y []float32, rows, stride int) {
	for i := range rows {
		for j, x := range y[i*stride:][:n] {
			if x <= 0 {
				dy[i*stride+j] = 0
			}
		}
	}
}

// dots sums in eight lanes on every CPU, and then folds them in halves.
func dots(dst, a, b []float32, aIndex, bIndex []int32, cols, aStride, bStride int) {
	for e := range dst {
		var s [8]float32
		left := a[int(aIndex[e])*aStride:][:cols]
		for j, x := range b[int(bIndex[e])*bStride:][:cols] {
			s[j&7] = FMA(left[j], x, s[j&7])
		}
		dst[e] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
	}
}

func exps(x []float32) {
	for i := range x {
		x[i] = Exp(x[i])
	}
}
