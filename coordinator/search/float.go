package search

import "math"

// A suggestion must have the same bits on every CPU, and Go promises that only for + − × ÷ and
// square roots, rounded one at a time. So this package has its own exp and log, and writes
// every product that feeds a sum as float64(x*y), which forbids a fused multiply-add.

// exp returns e^x, to about 15 digits.
func exp(x float64) float64 {
	switch {
	case x < -700:
		return 0
	case x > 700:
		return math.Inf(1)
	}
	const ln2High, ln2Low = 0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1 // k × ln2High is exact
	k := math.Floor(float64(x*math.Log2E) + 0.5)
	r := x - float64(k*ln2High) - float64(k*ln2Low)
	sum := 0.0
	for _, term := range [...]float64{
		1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320,
		1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1,
	} {
		sum = float64(sum*r) + term
	}
	return float64(sum * math.Float64frombits(uint64(int64(k)+1023)<<52))
}

// log returns the natural logarithm, or −Inf where there is none.
func log(x float64) float64 {
	if x <= 0 {
		return math.Inf(-1)
	}
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction+fraction, exponent-1
	}
	// log f = 2 artanh s = 2 (s + s³/3 + s⁵/5 + …)
	s := (fraction - 1) / (fraction + 1)
	square, sum := s*s, 0.0
	for _, term := range [...]float64{2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2} {
		sum = float64(sum*square) + term
	}
	return float64(sum*s) + float64(float64(exponent)*math.Ln2)
}

// normalCDF returns the standard normal distribution's mass below z, to about 4 digits (Page, 1977).
func normalCDF(z float64) float64 {
	return 1 / (1 + exp(-z*(1.5976+float64(0.070566*z*z))))
}
