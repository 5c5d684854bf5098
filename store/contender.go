package store

import "context"

// SeedScores is what one seed of a trial made of each region of a corpus.
type SeedScores struct {
	Trial                   int
	Test                    bool // else it is the eval corpus
	Regions                 []string
	Cycles, HeuristicCycles []float64
	Baseline                string // what HeuristicCycles are of
}

// addScores gives the first two trials of each board the evaluations behind their means.
func (r *Reader) addScores(ctx context.Context, sweep string, standings []Standing) error {
	var trials, iterations []int
	contenders := map[int]*Standing{}
	for i := range standings {
		if s := &standings[i]; s.Rank != nil && *s.Rank <= 2 {
			trials, iterations = append(trials, s.Trial), append(iterations, *s.Iteration)
			contenders[s.Trial] = s
		}
	}
	scores, err := readAll[SeedScores](ctx, r, "contenders", sweep, trials, iterations)
	for _, seed := range scores {
		seeds := &contenders[seed.Trial].EvalScores
		if seed.Test {
			seeds = &contenders[seed.Trial].TestScores
		}
		// A seed that was added under a later release may have another baseline.
		if len(*seeds) == 0 || (*seeds)[0].Baseline == seed.Baseline {
			*seeds = append(*seeds, seed)
		}
	}
	return err
}
