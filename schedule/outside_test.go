package schedule

import (
	"testing"

	"pgregory.net/rapid"

	"slotwise/internal/simtest"
	"slotwise/sim/sched"
)

func TestALegalScheduleIsAcceptedWithoutItsChoices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := simtest.Draw(t, 20)
		claim := &Claim{Issue: []int{}}
		for _, cycle := range sched.Lookup("bottom-up").Schedule(c.Graph).Issue {
			claim.Issue = append(claim.Issue, int(cycle))
		}
		if _, err := claim.check(c.Machine, c.Region, c.Graph); err != nil {
			t.Fatal(err)
		}
	})
}
