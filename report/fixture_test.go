package report

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slotwise/coordinator"
	"slotwise/internal/local"
	"slotwise/internal/servertest"
	"slotwise/schema"
	sweepfile "slotwise/schema/sweep"
	"slotwise/store"
	"slotwise/task"
	_ "slotwise/task/builtin"
	"slotwise/worker"
)

// results is a real database, which a test fills by training or by copying.
type results struct {
	testing.TB
	store   *store.Store
	reader  *store.Reader
	dir     string
	address string // where the programs that it starts serve their dashboards
}

func newResults(t testing.TB) *results {
	st, err := store.Open(t.Context(), servertest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	return &results{TB: t, store: st, reader: st.Reader(), dir: t.TempDir()}
}

func (r *results) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *results) exec(query string, args ...any) {
	r.Helper()
	_, err := r.store.Pool().Exec(r.Context(), query, args...)
	r.must(err)
}

// tiny makes each job take about a millisecond. It continues a sweep's parameters.
const tiny = `
  builtin_regions: {value: 8}
  max_ops: {value: 32}
  batches: {value: 1}
  shards: {value: 1}
  epochs: {value: 1}
  shard_steps: {value: 32}
  depth: {value: 1}
  width: {value: 16}
  decoder_width: {value: 16}
`

func (r *results) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	r.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *results) submit(text string) store.SweepID {
	r.Helper()
	sweep, err := sweepfile.Read(r.write("sweep.yaml", text))
	r.must(err)
	freezer := task.NewFreezer(r.dir)
	submitted, err := coordinator.Submit(r.Context(), r.store, coordinator.Submission{
		Sweep:   sweep,
		Version: "test",
		Freeze:  freezer.Freeze,
		Sources: func() map[string][]byte { return freezer.Sources() },
		// Letting an unfit parent through gives the tests a run that really fails.
		CheckParent: func(schema.Params, []byte) error { return nil },
	})
	r.must(err)
	return submitted.ID
}

func (r *results) train(text string) {
	r.Helper()
	quiet := slog.New(slog.DiscardHandler)
	r.must(local.Run(
		r.Context(),
		r.store,
		coordinator.Config{Sweep: r.submit(text), Numerics: task.Numerics, Attempts: 1, Logger: quiet,
			Restore: func(sources map[string][]byte) coordinator.Freeze { return task.RestoreFreezer(sources).Freeze }},
		worker.Config{
			Slots:    2,
			Numerics: task.Numerics,
			Logger:   quiet,
			NewDo:    func() worker.Do { return task.NewRunner().Do },
		},
	))
}

// sixParameters continues a sweep's parameters. In the scores that invent gives, only the first three have an effect.
const sixParameters = `
  network: {values: [gcn, gat, split-gat]}
  learning_rate: {distribution: log_uniform_values, min: 1e-5, max: 0.1}
  entropy_bonus: {min: 0.0, max: 0.05}
  samples: {min: 2, max: 32}
  resource_embedding: {values: [true, false]}
  value_weight: {distribution: log_uniform_values, min: 0.001, max: 1}`

// fill submits a random search, and invents its results.
func (r *results) fill(name string, trials, seeds, iterations int) store.SweepID {
	r.Helper()
	list := make([]string, seeds)
	for i := range list {
		list[i] = fmt.Sprint(i + 1)
	}
	sweep := r.submit(fmt.Sprintf("name: %q\nmethod: random\nrun_cap: %d\nseeds: [%s]\nparameters:\n"+
		"  iterations: {value: %d}\n  held_out_regions: {value: 2}",
		name, trials, strings.Join(list, ", "), iterations) + sixParameters + tiny)
	r.invent(sweep)
	return sweep
}

// invent finishes a sweep's runs without training them: with ten evaluations each, and nine metrics an iteration.
func (r *results) invent(sweep store.SweepID) {
	r.Helper()
	r.exec(`INSERT INTO store.name_list VALUES (1, '{speedup,cycles}'), (2, '{first,second}'),
		(3, '{entropy,loss,steps,reward,kl,episodes,gradient_norm,clip_fraction,explained_variance}')
		ON CONFLICT DO NOTHING`)
	r.exec(`UPDATE store.run r
		SET iteration = r.iterations, metric_iteration = r.iterations, best_iteration = r.iterations,
			seconds = 60, model = md5(r.id::text), (metric, best_metric) = (SELECT m, m FROM (SELECT
				1.06 - 0.008 * (log((t.params ->> 'learning_rate')::float8) + 2.5) ^ 2
				+ 0.004 * length(t.params ->> 'network') - 0.3 * (t.params ->> 'entropy_bonus')::float8
				+ 0.002 * sin(r.trial * 7 + r.seed) AS m) score)
		FROM store.trial t WHERE r.sweep_id = $1 AND t.sweep_id = $1 AND t.number = r.trial`, sweep)
	r.exec(`INSERT INTO store.iteration (run_id, iteration, model, metric_names, metrics)
		SELECT r.id, n, r.model, 3, ARRAY[(2 + sin(r.id) / 4) * exp(-6.0 * n / r.iterations), sin(n + r.id) / n,
			1234567 + 7 * n + r.id, -1.0 / n, 1e-5 * n, 8, 1 + sin(n) / 2, 0.1, 1 - 1.0 / n]
		FROM store.run r, generate_series(1, r.iterations) n WHERE r.sweep_id = $1 ORDER BY n, r.id`, sweep)
	r.exec(
		`INSERT INTO store.evaluation (sweep_id, run_id, iteration, split, corpus, corpus_hash, machine, machine_hash,
			scheduler, samples, metric_names, metrics, region_names, cycles, heuristic_cycles, lower_bounds, baseline)
		SELECT $1, r.id, n, 'eval', 'builtin', '', 'dsp4', '', 'policy', 0, 1,
			ARRAY[r.metric - 0.08 * (exp(-4.0 * n / r.iterations) - exp(-4)), 7654321 - n * r.metric],
			2, '{9,20}', '{10,19}', '{8,18}', 'critical-path'
		FROM store.run r, generate_series(r.iterations / 10, r.iterations, r.iterations / 10) n
		WHERE r.sweep_id = $1 ORDER BY n, r.id`,
		sweep,
	)
	r.exec(`UPDATE store.sweep SET busy = false, changed = false WHERE id = $1`, sweep)
	r.change("SELECT")
}

// change alters results, and then sums up each sweep that is at rest, as a coordinator would.
func (r *results) change(query string, args ...any) {
	r.Helper()
	r.exec(query, args...)
	r.exec(`UPDATE store.sweep s SET ended_at = clock_timestamp(),
		tally = (SELECT tally FROM store.tally WHERE sweep_id = s.id) WHERE NOT busy AND name <> ''`)
}

// sql returns what `slotwise sql --csv` would print, without the heading.
func (r *results) sql(query string) string {
	r.Helper()
	var out strings.Builder
	rows := NewCSV(&out)
	r.must(r.reader.Query(r.Context(), query, rows))
	r.must(rows.Flush())
	_, body, _ := strings.Cut(out.String(), "\n")
	return strings.TrimSpace(body)
}

func (r *results) dashboard() http.Handler {
	return (&Dashboard{Reader: r.reader, Log: slog.New(slog.NewTextHandler(r.Output(), nil)), Host: Viewer}).Handler()
}

func get(pages http.Handler, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	pages.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

func (r *results) read(name string) []byte {
	content, err := os.ReadFile(filepath.Join(r.dir, name))
	r.must(err)
	return content
}

func (r *results) list(folder string) (names []string) {
	entries, err := os.ReadDir(filepath.Join(r.dir, folder))
	r.must(err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
