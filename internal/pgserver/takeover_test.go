package pgserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// moveTo makes this process another host, which sees none of the locks taken so far.
func moveTo(t *testing.T, dir folder, host claim) {
	t.Helper()
	old, wait := thisHost, evictionWait
	t.Cleanup(func() { thisHost, evictionWait = old, wait })
	thisHost, evictionWait = func() claim { return host }, 0
	_, _ = os.Remove(dir.serverLock()), os.Remove(dir.usersLock())
}

func TestOnlyTheRequeuedJobTakesOverAndTheOldServerCannotWrite(t *testing.T) {
	dir := folder(t.TempDir())
	opts := Options{Dir: string(dir), Disposable: true}
	moveTo(t, dir, claim{Host: "node1", Job: "c/7", Restarts: 1})
	first, err := Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	defer first.hold.Close()
	query(t, first, "CREATE TABLE kept AS SELECT 'yes' AS answer")
	oldServer, oldKeeper := postmaster(t, string(dir)), parentOf(t, postmaster(t, string(dir)))
	oldFile, err := os.OpenFile(filepath.Join(dir.data(), "global", "pg_control"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer oldFile.Close()

	for _, stranger := range []claim{{}, {Job: "c/7", Restarts: 1}, {Job: "c/8", Restarts: 2}, {Job: "d/7", Restarts: 2}} {
		stranger.Host = "node2"
		moveTo(t, dir, stranger)
		if _, err := Start(t.Context(), opts); err == nil || !strings.Contains(err.Error(), `"node1"`) {
			t.Fatalf("%+v: %v", stranger, err)
		}
	}

	// The first node freezes, and wakes only when its successor is at work.
	if err := errors.Join(syscall.Kill(oldKeeper, syscall.SIGSTOP), syscall.Kill(oldServer, syscall.SIGSTOP)); err != nil {
		t.Fatal(err)
	}
	wake := func() { _, _ = syscall.Kill(oldServer, syscall.SIGCONT), syscall.Kill(oldKeeper, syscall.SIGCONT) }
	defer wake()
	moveTo(t, dir, claim{Host: "node2", Job: "c/7", Restarts: 2})
	second := start(t, opts)
	if _, err := oldFile.WriteString("a late write"); err != nil {
		t.Fatal(err)
	}
	wake()
	select {
	case <-first.keeper:
	case <-time.After(time.Minute):
		t.Fatal("the old keeper goes on")
	}
	if syscall.Kill(oldServer, 0) == nil {
		t.Error("the old server goes on")
	}
	if control, _ := os.ReadFile(filepath.Join(dir.data(), "global", "pg_control")); strings.Contains(string(control), "late") {
		t.Error("the old host's write reached the new data")
	}
	if got := query(t, second, "TABLE kept"); got != "yes" {
		t.Errorf("the table holds %q", got)
	}
	if now, err := loadClaim(dir); err != nil || now.Host != "node2" {
		t.Errorf("the claim is %+v, %v", now, err)
	}
	if left, _ := filepath.Glob(dir.data() + ".*"); left != nil {
		t.Errorf("%s is left behind", left)
	}
}

func TestAnInterruptedTakeoverIsFinishedAndNeverStartsEmpty(t *testing.T) {
	dir := folder(t.TempDir())
	moveTo(t, dir, claim{Host: "node1"})
	server := start(t, Options{Dir: string(dir)})
	query(t, server, "CREATE TABLE kept AS SELECT 'yes' AS answer")
	server.Close()
	if err := evict(dir); !errors.Is(err, os.ErrNotExist) { // there is no claim, but the data has moved
		t.Fatal(err)
	}
	if got := query(t, start(t, Options{Dir: string(dir)}), "TABLE kept"); got != "yes" {
		t.Errorf("the table holds %q", got)
	}
}

func TestTheOldServersEndSparesTheNewSocket(t *testing.T) {
	dir := folder(t.TempDir())
	opts := Options{Dir: string(dir), Disposable: true}
	moveTo(t, dir, claim{Host: "node1", Job: "c/7"})
	first, err := Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	defer first.hold.Close()
	oldServer, oldKeeper := postmaster(t, string(dir)), parentOf(t, postmaster(t, string(dir)))
	if err := syscall.Kill(oldKeeper, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Kill(oldKeeper, syscall.SIGCONT); <-first.keeper }()
	moveTo(t, dir, claim{Host: "node2", Job: "c/7", Restarts: 1})
	second := start(t, opts)

	// PostgreSQL does this to itself when it finds its lock file gone.
	if err := syscall.Kill(oldServer, syscall.SIGQUIT); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the old server has ended", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", oldServer))
		return err != nil || strings.Contains(string(status), "zombie")
	})
	query(t, second, "SELECT 'reached'")
}

// A host that is cut off from the disk cannot know whether the data has become another's.
func TestNoServerRestartsWhileTheClaimCannotBeRead(t *testing.T) {
	dir := folder(t.TempDir())
	server := start(t, Options{Dir: string(dir)})
	crashed := postmaster(t, string(dir))
	own, err := os.ReadFile(dir.claim())
	if err := errors.Join(err, os.WriteFile(dir.claim(), []byte("?"), 0o600), syscall.Kill(crashed, syscall.SIGKILL)); err != nil {
		t.Fatal(err)
	}
	time.Sleep(5 * restartDelay)
	if postmaster(t, string(dir)) != crashed {
		t.Error("another server has started")
	}
	if err := os.WriteFile(dir.claim(), own, 0o600); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the server is back", func() bool {
		_, err := tryQuery(t.Context(), server, "SELECT 'back'")
		return err == nil
	})
}
