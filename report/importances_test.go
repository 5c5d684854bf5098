package report

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestImportanceOfStoredSweeps(t *testing.T) {
	r := newResults(t)
	importancesOf := func(sweep string) (rows []importanceRow) {
		var out strings.Builder
		r.must(PrintImportance(t.Context(), &out, r.reader, sweep, true))
		r.must(json.Unmarshal([]byte("["+strings.Join(strings.Fields(out.String()), ",")+"]"), &rows))
		return rows
	}
	r.fill("s", 120, 2, 20)
	whole := importancesOf("s")
	for i, want := range []string{"learning_rate", "network", "entropy_bonus"} {
		if row := whole[i]; row.Parameter != want || row.Low >= row.Importance || row.High <= row.Importance {
			t.Errorf("row %d is %+v, want %s", i, row, want)
		}
	}
	if whole[3].Importance > 0.01 {
		t.Errorf("%+v has no effect", whole[3])
	}

	// Stopping by a parameter with no effect must not make it seem to have one.
	r.change(`UPDATE store.run r SET stopped = true, budget = 2, iteration = 2, metric_iteration = 2,
			metric = (SELECT value FROM metrics WHERE run_id = r.id AND iteration = 2 AND name = 'speedup')
		WHERE id IN (SELECT run_id FROM runs WHERE (params ->> 'samples')::integer < 24)`)
	for i, row := range importancesOf("s")[:3] {
		if row.Parameter != whole[i].Parameter || row.Trials != 120 {
			t.Errorf("after early stops, row %d is %+v", i, row)
		}
	}

	r.submit("name: fixed\nparameters:\n  held_out_regions: {value: 2}" + tiny)
	r.submit("name: unscored\nparameters:\n  held_out_regions: {value: 2}\n  samples: {values: [2, 3]}" + tiny)
	for sweep, want := range map[string]string{"fixed": "No parameter varies", "unscored": "at least two trials"} {
		if err := PrintImportance(
			t.Context(),
			new(strings.Builder),
			r.reader,
			sweep,
			false,
		); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", sweep, err)
		}
	}
}
