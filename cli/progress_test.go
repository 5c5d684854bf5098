package cli

import (
	"io"
	"testing"
	"time"

	"slotwise/internal/servertest"
	sweepfile "slotwise/schema/sweep"
	"slotwise/store"
)

func TestTimeLeftCountsOnlyThisSitting(t *testing.T) {
	meter, start := newProgressMeter(io.Discard), time.Now()
	progress := store.Progress{Sweep: "s", Runs: 4, Finished: 1, Failed: 1, IterationsDone: 200, Iterations: 1000}
	if got, want := meter.describe(progress, 10, start), "s: 200/1000 iterations (20%), 2/10 runs ended, 1 failed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	progress.IterationsDone += 100
	if got, want := meter.describe(progress, 10, start.Add(10*time.Minute)), "s: 300/1000 iterations (30%), 2/10 runs ended, 1 failed, about 1h10m left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheWorkExpectedAllowsForTrialsYetToStartOrStop(t *testing.T) {
	st, err := store.Open(t.Context(), servertest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	for search, want := range map[string]int{
		"method: random": 72, // all have started, so the database knows
		"method: bayes":  54,
		"method: bayes\nearly_terminate: {type: halving, min_iter: 1}": 2 * (1 + 1 + 9),
	} {
		sweep, err := sweepfile.Parse("s.yaml", []byte(search+"\nseeds: [1, 2]\nrun_cap: 3\nparameters: {depth: {min: 1, max: 9}, iterations: {value: 9}}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := newProgressMeter(io.Discard).expect(t.Context(), st, sweep, store.Progress{Iterations: 72}); got != want {
			t.Errorf("%s: %d iterations, want %d", search, got, want)
		}
	}
}
