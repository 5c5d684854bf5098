package e2e

import "testing"

func TestCommandsThatSteerASweep(t *testing.T) {
	t.Parallel()
	const name = `it's <a> "sweep" é`
	u := newServerUser(t)
	mentions(t, u.run("status"), "no sweeps yet")
	u.write("sweep.yaml", tinySweep(name, 3, "network: {values: [gcn, gat]}"))
	u.run("submit", "sweep.yaml")
	mentions(t, u.run("status"), name, "2 pending", "There are no workers")

	u.run("pause", name, "1")
	u.run("cancel", name, "2")
	mentions(t, u.refused("pause", name, "3"), "has no run 3")
	mentions(t, u.refused("retry", name, "first"), `"first" is not a run id`)
	mentions(t, u.run("status", name), "1 paused, 1 stopped")

	u.run("resume", name, "1")
	mentions(t, u.run("status", name, "--json"), `"state":"finished","iteration":3`, `"state":"stopped","iteration":0`)
	u.run("pin", "1:3")
	u.run("extend", name, "--iterations", "5")
	if got := u.value("SELECT string_agg(iteration::text, ' ') FROM models WHERE pinned AND available"); got != "3" {
		t.Errorf("the pinned iterations are %q", got)
	}

	mentions(t, u.refused("delete", name), "--yes")
	mentions(t, u.run("status", "--json"), `"iterations_done":5`)
	u.run("delete", name, "--yes")
	mentions(t, u.refused("status", name), "no sweep is named")
}
