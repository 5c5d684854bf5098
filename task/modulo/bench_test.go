package modulo

import (
	"fmt"
	"testing"

	"slotwise/schedule"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/sim/modulo"
)

// BenchmarkScaling reports the schedulers' own time, without the checker's, as a mean over three loops.
func BenchmarkScaling(b *testing.B) {
	const loops = 3
	for _, machine := range []string{"dsp2", "dsp4", "vliw8"} {
		m, err := sim.LoadMachine(machine)
		if err != nil {
			b.Fatal(err)
		}
		for _, name := range []string{"iterative", "swing", "policy"} {
			scheduler, err := schedule.NewLoopScheduler(name, schedule.SchedulerOptions{})
			if err != nil {
				b.Fatal(err)
			}
			for _, ops := range []int{200, 2000} {
				b.Run(fmt.Sprintf("%s/%s/%d", machine, name, ops), func(b *testing.B) {
					var seconds, ii, bound float64
					for i := range b.N * loops {
						r := corpus.LongLoop(m, ops, uint64(i%loops))
						l, err := modulo.Lower(m, r)
						if err != nil {
							b.Fatal(err)
						}
						result, err := scheduler.Pipeline(b.Context(), m, r, l)
						if err != nil {
							b.Fatal(err)
						}
						seconds += result.Elapsed.Seconds()
						ii += float64(result.II)
						bound += float64(result.Bounds.II)
					}
					b.ReportMetric(1e9*seconds/float64(b.N*loops), "ns/op")
					b.ReportMetric(ii/bound, "ii/bound")
				})
			}
		}
	}
}
