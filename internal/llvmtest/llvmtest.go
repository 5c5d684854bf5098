// Package llvmtest serves tests that need LLVM.
package llvmtest

import (
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"slotwise/llvm"
)

// Tool returns one of LLVM's programs. Without it the test skips, except in CI, where it fails.
func Tool(t testing.TB, name string) llvm.Tool {
	t.Helper()
	tool, err := llvm.Find(t.Context(), name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skipf("this test needs LLVM: %v", err)
	}
	return tool
}

// Older emulators misrun Hexagon's :mem_noshuf packets, and cannot start a Cortex-M program.
const leastQemu = 9

var qemuVersion = regexp.MustCompile(`version (\d+)\.`)

// Qemu returns the user-mode emulator of an architecture such as "hexagon": the one that .ci/run unpacks, or else the
// one on the PATH. Without one that is new enough the test skips, except in CI, where it fails.
func Qemu(t testing.TB, architecture string) string {
	t.Helper()
	name := "qemu-" + architecture
	for _, path := range []string{filepath.Join(build.Default.GOPATH, "slotwise-ci", "qemu", "usr", "bin", name), name} {
		output, _ := exec.CommandContext(t.Context(), path, "--version").Output()
		if match := qemuVersion.FindSubmatch(output); match != nil {
			if major, _ := strconv.Atoi(string(match[1])); major >= leastQemu {
				return path
			}
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("there is no %s of version %d or later", name, leastQemu)
	}
	t.Skipf("this test needs %s %d or later, which .ci/qemu fetches", name, leastQemu)
	return ""
}
