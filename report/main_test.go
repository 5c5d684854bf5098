package report_test

import (
	"os"
	"testing"

	"slotwise/cli"
	"slotwise/report"
)

// TestMain also lets the tests start this binary as slotwise, which saves building that.
func TestMain(m *testing.M) {
	if os.Getenv(report.AsProgram) != "" {
		cli.Main()
		return
	}
	defer report.CloseChromium()
	m.Run()
}
