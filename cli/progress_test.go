package cli

import (
	"testing"
	"time"

	"slotwise/report"
	"slotwise/store"
)

func TestTheProgressLine(t *testing.T) {
	sweep := &store.SweepSummary{Name: "s", Runs: 10, Finished: 1, Failed: 1}
	got := describeProgress(sweep, report.Outlook{Done: 300, Total: 1000, Left: 70 * time.Minute})
	if want := "s: 300/1000 iterations (30%), 2/10 runs ended, 1 failed, about 1h10m left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
