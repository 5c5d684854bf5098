package report

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"slotwise/coordinator/search"
	"slotwise/schema"
	"slotwise/store"
	"slotwise/task"
)

// Outlook is how far a sweep has come, in iterations, and how long the rest should take.
type Outlook struct {
	Done, Total int
	Left        time.Duration // 0 if it is unknown
}

// Percent returns the share that is done, rounded down.
func (o Outlook) Percent() int { return 100 * o.Done / max(o.Total, 1) }

// TimeLeft writes Left to no more digits than it deserves. It is empty if that is unknown.
func (o Outlook) TimeLeft() string {
	switch {
	case o.Left == 0:
		return ""
	case o.Left < 10*time.Minute:
		return fmt.Sprintf("about %v left", max(o.Left.Round(time.Second), time.Second))
	}
	return fmt.Sprintf("about %s left", strings.TrimSuffix(o.Left.Round(time.Minute).String(), "0s"))
}

// Forecaster turns looks at sweeps into outlooks. The terminal and the dashboard of one process share it, and so agree.
// The zero value is ready, and safe for concurrent use.
type Forecaster struct {
	mutex  sync.Mutex
	sweeps map[int64]*forecast
}

type forecast struct {
	definition schema.Sweep
	rehearsed  int // the iterations that its search should take; 0 if they are known from the start

	start, seen time.Time // of this stretch of training
	startDone   int
}

// longestGap is how long a sweep may go unwatched before its pace is measured anew, since it may have rested.
const longestGap = 5 * time.Minute

// Outlook allows for the trials that are yet to start or to stop, and takes the pace from this stretch of training.
func (f *Forecaster) Outlook(sweep *store.SweepSummary, now time.Time) Outlook {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	outlook := Outlook{Done: sweep.IterationsDone, Total: sweep.Iterations}
	if sweep.Granted == nil { // it has ended
		delete(f.sweeps, sweep.ID)
		return outlook
	}
	known := f.forecastOf(sweep)
	if known.rehearsed > 0 {
		unstarted := max(sweep.Definition.MostRuns()-sweep.Runs, 0)
		most := sweep.Iterations
		if unstarted > 0 {
			most = max(most, known.rehearsed)
		}
		outlook.Total = min(max(*sweep.Granted, known.rehearsed), most)
	}
	if sweep.State != "running" || sweep.IdleSince != nil || now.Sub(known.seen) > longestGap {
		known.start, known.startDone = now, outlook.Done
	}
	known.seen = now
	if gained := outlook.Done - known.startDone; gained > 0 && outlook.Done < outlook.Total {
		pace := float64(now.Sub(known.start)) / float64(gained)
		outlook.Left = time.Duration(pace * float64(outlook.Total-outlook.Done)).Round(time.Millisecond)
	}
	return outlook
}

func (f *Forecaster) forecastOf(sweep *store.SweepSummary) *forecast {
	if known := f.sweeps[sweep.ID]; known != nil && reflect.DeepEqual(known.definition, sweep.Definition) {
		return known
	}
	known := &forecast{definition: sweep.Definition}
	if search.Adaptive(&sweep.Definition) {
		trials, _ := search.Rehearse(&sweep.Definition, task.Check)
		for _, trial := range trials {
			known.rehearsed += trial.Budget * len(sweep.Definition.Seeds)
		}
	}
	if f.sweeps == nil {
		f.sweeps = map[int64]*forecast{}
	}
	f.sweeps[sweep.ID] = known
	return known
}
