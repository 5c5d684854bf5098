package worker

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"slotwise/schema"
)

func TestASpanNeverRisksMoreThanAMinute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		duration := func(label string, most time.Duration) time.Duration {
			return time.Duration(rapid.Int64Range(int64(time.Millisecond), int64(most)).Draw(t, label))
		}
		s := &span{Span: &schema.Span{Length: duration("length", 2*schema.MaxSpan)}}
		pace := duration("pace", schema.MaxSpanIteration)
		elapsed := pace
		for left := rapid.IntRange(0, 1000).Draw(t, "left"); left > 0 && !s.timeIsUp(elapsed, pace, left); left-- {
			elapsed += pace
		}
		if elapsed > min(schema.MaxSpan, s.Length*3/2+pace) {
			t.Fatalf("it ran for %v", elapsed)
		}
	})
}
