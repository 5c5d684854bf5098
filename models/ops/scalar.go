package ops

import (
	"math"
	"math/rand/v2"
)

// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
const (
	ln2High = 355.0 / 512
	ln2Low  = math.Ln2 - ln2High
)

// Exp returns e**x to within 2 ulps. It gives 0 below -87, and +Inf above 88.
func Exp(x float32) float32 {
	if x < -87 {
		return 0
	}
	if x > 88 {
		return float32(math.Inf(1))
	}
	// Adding the shifter rounds to an integer n, and leaves n in the low bits.
	const shifter = 3 << 22
	shifted := float32(x*math.Log2E) + shifter
	n := shifted - shifter
	r := x - float32(n*ln2High) - float32(n*ln2Low)
	// Taylor's series for e**r, with |r| at most half of ln 2, in pairs for a short dependence chain.
	r2 := float32(r * r)
	low := float32(r*(1.0/6)) + 0.5
	middle := float32(r*(1.0/120)) + 1.0/24
	high := float32(r*(1.0/5040)) + 1.0/720
	tail := low + float32(r2*(middle+float32(r2*high)))
	return float32((1 + (r + float32(r2*tail))) * math.Float32frombits((math.Float32bits(shifted)+127)<<23))
}

// Log returns the natural logarithm of x to within 1 ulp.
func Log(x float32) float32 {
	switch {
	case x == 0:
		return float32(math.Inf(-1))
	case x < 0:
		return float32(math.NaN())
	case x > math.MaxFloat32:
		return x
	}
	fraction, exponent := math.Frexp(float64(x))
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction+fraction, exponent-1
	}
	// ln f = 2 atanh s = 2(s + s³/3 + s⁵/5 + …), and |s| < 0.172.
	s := (fraction - 1) / (fraction + 1)
	s2 := float64(s * s)
	series := 2.0 / 11
	for _, c := range [...]float64{2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2} {
		series = float64(series*s2) + c
	}
	return float32(float64(series*s) + float64(float64(exponent)*math.Ln2))
}

// Sqrt returns the correctly rounded square root.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Tanh returns the hyperbolic tangent to within 2e-7.
func Tanh(x float32) float32 {
	if x < 0 {
		return -Tanh(-x)
	}
	e := Exp(-2 * x)
	return (1 - e) / (1 + e)
}

// Softmax fills probs, which may be logits, and returns ln Σ e**logits.
// An action's log-probability is its logit less that.
func Softmax(probs, logits []float32) (logSumExp float32) {
	top := logits[0]
	for _, x := range logits {
		top = max(top, x)
	}
	var sum float32
	for i, x := range logits {
		probs[i] = Exp(x - top)
		sum += probs[i]
	}
	Scale(probs[:len(logits)], 1/sum)
	return top + Log(sum)
}

// Scale multiplies each element by scale.
func Scale(x []float32, scale float32) {
	for i := range x {
		x[i] = float32(x[i] * scale)
	}
}

// AddScaled adds scale times src to dst, which has the same length.
func AddScaled(dst, src []float32, scale float32) {
	if len(dst) != len(src) {
		panic("ops: vectors differ in length")
	}
	for i, x := range src {
		dst[i] += float32(scale * x)
	}
}

// Normal draws from the standard normal distribution, by Marsaglia's polar method.
func Normal(random *rand.Rand) float32 {
	for {
		u := float32(random.Float32()) - 0.5
		v := float32(random.Float32()) - 0.5
		u, v = u+u, v+v
		if s := float32(u*u) + float32(v*v); s > 0 && s < 1 {
			return float32(u * Sqrt(-2*Log(s)/s))
		}
	}
}
