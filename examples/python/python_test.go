package python_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"slotwise/sim"
	"slotwise/sim/corpus"
)

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr, cmd.Env = &log, append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "OMP_NUM_THREADS=1")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, log.Bytes())
	}
	return out
}

// checkWrapper has Gymnasium judge the wrapper, and then plays one episode through it.
const checkWrapper = `
import sys
from gymnasium.utils.env_checker import check_env
from slotwise_gym import SlotwiseEnv
with SlotwiseEnv("--set", "actions=no-wait", sys.argv[2], program=sys.argv[1]) as env:
    check_env(env, skip_render_check=True)
    env.reset(options={"item": 3})
    assert len(env.client.graph(0)["node"][0]) == len(env.client.features["node"])
    done = False
    while not done:
        _, reward, done, _, info = env.step(0)
    assert reward == 0 and info["name"] == env.client.items[3] and info["cycles"] > 0, info
`

func TestThePolicyBeatsCriticalPath(t *testing.T) {
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	if err := exec.CommandContext(t.Context(), python, "-c", "import gymnasium").Run(); err != nil {
		report := t.Skipf
		if os.Getenv("CI") == "true" {
			report = t.Fatalf
		}
		report("this test needs python3, or the one that PYTHON names, to have gymnasium: %v", err)
	}
	m, err := sim.LoadMachine("dsp4")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write := func(name string, text []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	program := filepath.Join(dir, "slotwise")
	regions := write("test.jsonl", sim.EncodeRegions(corpus.Builtin(m, corpus.Test, 100)))
	run(t, "go", "build", "-o", program, "slotwise/cmd/slotwise")
	run(t, python, "-c", checkWrapper, program, regions)

	schedules := write("mine.jsonl", run(t, python, "train.py", "--program", program, "--updates", "12", regions))
	printed := run(t, program, "compare", "--json", "-s", "critical-path", "--schedules", schedules, regions)
	rows := bytes.Split(printed, []byte("\n"))
	var row struct {
		Speedup float64
		P       float64 `json:"p_value"`
	}
	if err := json.Unmarshal(rows[1], &row); err != nil || row.Speedup <= 1 || row.P > 0.01 {
		t.Errorf("got %s, %v", rows[1], err)
	}
}
