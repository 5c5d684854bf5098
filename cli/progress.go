package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"slotwise/coordinator/search"
	"slotwise/internal/services"
	"slotwise/schema"
	"slotwise/store"
	"slotwise/task"
)

const (
	pollInterval = 500 * time.Millisecond
	// logInterval is the least time between lines of progress where they cannot replace each other.
	logInterval = 5 * time.Second
)

// nextPoll is how long to wait before asking again about work: briefly at first, so that short work is seen to end.
func nextPoll(began time.Time) time.Duration {
	return min(10*time.Millisecond+time.Since(began)/10, pollInterval)
}

// progressMeter shows how far a sweep has come, and estimates the time left from its pace so far.
type progressMeter struct {
	out      io.Writer
	terminal *os.File // nil if out is none

	start     time.Time
	startDone int
	shownAt   time.Time
	rehearsed *int // the iterations that a search should take; 0 if its work is known from the start
}

func newProgressMeter(out io.Writer) *progressMeter {
	m := &progressMeter{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		m.terminal = file
	}
	return m
}

// follow shows a sweep's progress until it stops running or ctx ends. It outlasts an outage of the database.
func (m *progressMeter) follow(ctx context.Context, st *store.Store, sweep string) error {
	defer m.clear()
	stored, err := st.Sweep(ctx, sweep)
	if err != nil {
		return err
	}
	for began := time.Now(); ; {
		asked := time.Now()
		progress, err := st.Progress(ctx, sweep)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case services.IsOutage(err):
			m.show(sweep + ": waiting for the database")
		case err != nil || progress.State != "running":
			return err
		default:
			progress.Iterations = m.expect(ctx, st, stored.Definition, progress)
			runs := progress.Runs // which leaves out the configurations that were skipped
			if search.Adaptive(stored.Definition) {
				runs = stored.Definition.MostRuns()
			}
			m.show(m.describe(progress, runs, time.Now()) + m.obstacle(ctx, st))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(nextPoll(began), 20*time.Since(asked)), logInterval)): // a large sweep is slow to count
		}
	}
}

// expect returns the iterations that a sweep should take in all, allowing for trials yet to start or to stop.
func (m *progressMeter) expect(ctx context.Context, st *store.Store, sweep *schema.Sweep, p store.Progress) int {
	if m.rehearsed == nil {
		m.rehearsed = new(0)
		if search.Adaptive(sweep) {
			trials, _ := search.Rehearse(sweep, task.Check)
			for _, trial := range trials {
				*m.rehearsed += trial.Budget * len(sweep.Seeds)
			}
		}
	}
	if *m.rehearsed == 0 {
		return p.Iterations
	}
	granted, err := st.Reader().Granted(ctx, p.Sweep)
	if err != nil {
		return p.Iterations
	}
	return max(granted, *m.rehearsed)
}

func (m *progressMeter) describe(p store.Progress, mostRuns int, now time.Time) string {
	runs := max(p.Runs, mostRuns)
	done, total := p.IterationsDone, p.Iterations
	if m.start.IsZero() {
		m.start, m.startDone = now, done
	}
	line := fmt.Sprintf("%s: %d/%d iterations (%d%%), %d/%d runs ended", p.Sweep, done, total, 100*done/max(total, 1), p.Finished+p.Stopped+p.Failed, runs)
	if p.Failed > 0 {
		line += fmt.Sprintf(", %d failed", p.Failed)
	}
	if gained := done - m.startDone; gained > 0 && done < total {
		left := time.Duration(float64(now.Sub(m.start)) * float64(total-done) / float64(gained))
		line += ", about " + roughly(left) + " left"
	}
	return line
}

// obstacle names what keeps a sweep from moving, once its processes have had time to appear.
func (m *progressMeter) obstacle(ctx context.Context, st *store.Store) string {
	if time.Since(m.start) < logInterval {
		return ""
	}
	if workers, err := st.Reader().Workers(ctx); err == nil && len(workers) == 0 {
		return "; waiting for a coordinator and a worker"
	}
	if tools, err := st.NeededTools(ctx); err == nil && len(tools) > 0 {
		return "; waiting for a worker with " + strings.Join(tools, ", ") + ", or for `resume --upgrade`"
	}
	return ""
}

func roughly(d time.Duration) string {
	if d < 10*time.Minute {
		return max(d.Round(time.Second), time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}

// clearLine returns a terminal's cursor to the margin and erases its line.
const clearLine = "\r\x1b[K"

func (m *progressMeter) show(line string) {
	if m.terminal != nil {
		if width, _, err := term.GetSize(int(m.terminal.Fd())); err == nil && width > 0 {
			line = fmt.Sprintf("%.*s", width-1, line) // a line that wraps cannot be erased
		}
		fmt.Fprint(m.out, clearLine+line)
		return
	}
	// The lines thin out, so that a log of days stays short.
	if time.Since(m.shownAt) >= min(max(logInterval, time.Since(m.start)/20), 10*time.Minute) {
		m.shownAt = time.Now()
		fmt.Fprintln(m.out, line)
	}
}

// Write prints a line of log in place of the progress, which comes back below it.
func (m *progressMeter) Write(line []byte) (int, error) {
	m.clear()
	return m.out.Write(line)
}

func (m *progressMeter) clear() {
	if m.terminal != nil {
		fmt.Fprint(m.out, clearLine)
	}
}
