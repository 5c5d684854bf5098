package models

import (
	"math"

	"slotwise/models/ops"
)

// Adam is the optimiser of Kingma and Ba, with their constants. Its fields are its whole state,
// and the zero value is a fresh one.
type Adam struct {
	Steps         int
	First, Second []float32 // the gradient's moments
}

const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
)

// Step moves the weights against a gradient.
func (a *Adam) Step(weights, gradient []float32, rate float32) {
	if len(a.First) == 0 {
		a.First = make([]float32, len(weights))
		a.Second = make([]float32, len(weights))
	}
	a.Steps++
	size := float32(float64(rate) / (1 - power(beta1, a.Steps)))
	correction := float32(1 / (1 - power(beta2, a.Steps)))
	first, second, gradient := a.First[:len(weights)], a.Second[:len(weights)], gradient[:len(weights)]
	for i, g := range gradient {
		m := float32(beta1*first[i]) + float32((1-beta1)*g)
		v := float32(beta2*second[i]) + float32((1-beta2)*g*g)
		first[i], second[i] = m, v
		weights[i] -= size * m / (ops.Sqrt(v*correction) + epsilon)
	}
}

// power stands in for math.Pow, whose last bit may differ between CPUs.
func power(x float64, n int) float64 {
	result := 1.0
	for ; n > 0; n /= 2 {
		if n%2 == 1 {
			result = float64(result * x)
		}
		x = float64(x * x)
	}
	return result
}

// ClipNorm scales a gradient down to a Euclidean norm of at most limit, and returns the norm it had.
func ClipNorm(gradient []float32, limit float32) float32 {
	var squares float64
	for _, g := range gradient {
		squares += float64(float64(g) * float64(g))
	}
	norm := float32(math.Sqrt(squares))
	if norm > limit {
		ops.Scale(gradient, limit/norm)
	}
	return norm
}
