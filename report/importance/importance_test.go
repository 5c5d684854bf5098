package importance

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// functions take numbers from 0 to 1, and ignore the last that they are given.
var functions = map[string]func(u []float64) float64{
	"ishigami": func(u []float64) float64 {
		x := func(i int) float64 { return math.Pi * (2*u[i] - 1) }
		return math.Sin(x(0)) + 7*square(math.Sin(x(1))) + 0.1*square(square(x(2)))*math.Sin(x(0))
	},
	"friedman": func(u []float64) float64 {
		return 10*math.Sin(math.Pi*u[0]*u[1]) + 20*square(u[2]-0.5) + 10*u[3] + 5*u[4]
	},
	"sobol_g": func(u []float64) float64 {
		product := 1.0
		for i, a := range []float64{0, 1, 4.5} {
			product *= (math.Abs(4*u[i]-2) + a) / (1 + a)
		}
		return product
	},
	"branin": func(u []float64) float64 {
		x, y := 15*u[0]-5, 15*u[1]
		return square(y-5.1*square(x/(2*math.Pi))+5*x/math.Pi-6) + 10*(1-1/(8*math.Pi))*math.Cos(x) + 10
	},
	"ellipsoid": func(u []float64) float64 {
		return square(u[0]-0.3) + 2*square(u[1]-0.3) + 4*square(u[2]-0.3) + 8*square(u[3]-0.3)
	},
}

func square(x float64) float64 { return x * x }

// sample draws the points that testdata/optuna_fanova.py does.
func sample(function func([]float64) float64, trials, inputs int) ([]Factor, []float64) {
	state := int64(12345)
	columns := make([][]float64, inputs)
	var scores []float64
	for range trials {
		u := make([]float64, inputs)
		for i := range u {
			state = state * 48271 % math.MaxInt32
			u[i] = float64(state) / math.MaxInt32
			columns[i] = append(columns[i], u[i])
		}
		scores = append(scores, function(u))
	}
	var factors []Factor
	for _, column := range columns {
		factors = append(factors, Range(column))
	}
	return factors, scores
}

func TestRanksAreOptunas(t *testing.T) {
	text, err := os.ReadFile("testdata/optuna_fanova.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct {
		Trials      int
		Importances map[string][]float64
	}
	if err := json.Unmarshal(text, &reference); err != nil {
		t.Fatal(err)
	}
	for name, function := range functions {
		want := reference.Importances[name]
		factors, scores := sample(function, reference.Trials, len(want))
		got := Analyse(factors, scores, make([]float64, len(scores)))
		t.Logf("%s: %.3f, and Optuna %v", name, got, want)
		for i := range want {
			for j := range want {
				if want[i] > want[j] && got[i].Mean <= got[j].Mean {
					t.Errorf("%s: Optuna puts x%d above x%d, and we do not", name, i, j)
				}
			}
		}
		if idle := got[len(got)-1]; idle.Mean > 0.01 {
			t.Errorf("%s: the input that has no effect gets %v", name, idle)
		}
	}
}

// On a whole grid the trees are exact, so the shares are those of the classical analysis of variance.
func TestAGridIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		effect := func(name string) (levels []float64, variance float64) {
			drawn := rapid.SliceOfNDistinct(rapid.IntRange(-50, 50), 2, 4, rapid.ID).Draw(t, name)
			mean := 0.0
			for _, level := range drawn {
				levels = append(levels, float64(level))
				mean += float64(level) / float64(len(drawn))
			}
			for _, level := range levels {
				variance += square(level-mean) / float64(len(levels))
			}
			return levels, variance
		}
		as, varianceA := effect("a")
		bs, varianceB := effect("b")
		var a []string
		var b, idle, scores []float64
		for i := range as {
			for j := range bs {
				for k := range 3 {
					a, b, idle = append(a, fmt.Sprint(i)), append(b, float64(j)), append(idle, float64(k))
					scores = append(scores, as[i]+bs[j])
				}
			}
		}
		got := Analyse([]Factor{Choices(a), Steps(b), Steps(idle)}, scores, make([]float64, len(scores)))
		for i, variance := range []float64{varianceA, varianceB, 0} {
			if want := variance / (varianceA + varianceB); math.Abs(got[i].Mean-want) > 1e-9 {
				t.Fatalf("factor %d has %v, want %v", i, got[i], want)
			}
		}
	})
}

func TestNoisySeedsWidenTheInterval(t *testing.T) {
	factors := []Factor{Steps([]float64{0, 0, 1, 1}), Steps([]float64{0, 1, 0, 1})}
	scores := []float64{0, 1, 2, 3}
	exact := Analyse(factors, scores, []float64{0, 0, 0, 0})[0]
	noisy := Analyse(factors, scores, []float64{1, 1, 1, 1})[0]
	if exact.High-exact.Low > 1e-9 || noisy.High-noisy.Low < 0.4 || noisy.Mean != exact.Mean {
		t.Errorf("without noise %v, and with it %v", exact, noisy)
	}
	if flat := Analyse(factors, []float64{1, 1, 1, 1}, []float64{1, 1, 1, 1}); flat[0] != (Share{}) {
		t.Errorf("equal scores give %v", flat)
	}
}

func BenchmarkAnalyse(b *testing.B) {
	for _, trials := range []int{300, 10_000} {
		factors, scores := sample(functions["friedman"], trials, 6)
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			for b.Loop() {
				Analyse(factors, scores, make([]float64, trials))
			}
		})
	}
}
