package ops

// Every arm64 CPU has NEON. It serves the two kernels that take most of the time.
func vectorKernels() []kernelSet {
	wide := portable(16)
	wide.product, wide.gather = productNEON, gatherNEON
	return []kernelSet{{"neon", []panel{wide, portable(8)}, dots, exps}}
}

//go:noescape
func productNEON(
	dst, init, a, b []float32, rows, inner, dstStride, initStride, aRow, aInner, bStride int, floor float32,
)

//go:noescape
func gatherNEON(
	dst, init, src, weights []float32, starts, index []int32, rows, dstStride, initStride, srcStride int, floor float32,
)
