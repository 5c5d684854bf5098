package pgserver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"slotwise/internal/filelock"
)

// With holdVariable set, the test binary is a user of the server in that folder, until it is killed.
const holdVariable = "PGSERVER_TEST_HOLD"

func TestMain(m *testing.M) {
	if dir := os.Getenv(holdVariable); dir != "" {
		server, err := Start(context.Background(), Options{Dir: dir, Disposable: true})
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin)
		server.Close()
		return
	}
	m.Run()
}

func start(t *testing.T, opts Options) *Server {
	t.Helper()
	opts.Disposable = true
	server, err := Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func tryQuery(ctx context.Context, server *Server, sql string) (answer string, err error) {
	conn, err := pgx.Connect(ctx, server.URL("postgres"))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	if err = conn.QueryRow(ctx, sql).Scan(&answer); errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return answer, err
}

func query(t *testing.T, server *Server, sql string) string {
	t.Helper()
	answer, err := tryQuery(t.Context(), server, sql)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func postmaster(t *testing.T, dir string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder(dir).data(), "postmaster.pid"))
	if err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

// parentOf skips the rest of a test outside Linux.
func parentOf(t *testing.T, pid int) (parent int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Skip("it needs /proc")
	}
	_, rest, _ := strings.Cut(string(status), "PPid:")
	if _, err := fmt.Sscan(rest, &parent); err != nil {
		t.Fatal(err)
	}
	return parent
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func running(dir string) bool { return filelock.Blocks(folder(dir).serverLock(), filelock.Shared) }

func TestUsersShareOnePrivateServerInAnyFolder(t *testing.T) {
	for name, path := range map[string]string{
		"spaces": "a b+'c'%",
		"long":   strings.Repeat(`very, "long" é/`, 20),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Like root's home, this is closed to the account that the server runs as.
			home, err := os.MkdirTemp("/tmp", "pgserver-")
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = os.RemoveAll(home) })
			dir := filepath.Join(home, path)

			servers, errs := make([]*Server, 4), make([]error, 4)
			var group sync.WaitGroup
			for i := range servers {
				group.Go(func() { servers[i], errs[i] = Start(t.Context(), Options{Dir: dir, Disposable: true}) })
			}
			group.Wait()
			if err := errors.Join(errs...); err != nil {
				t.Fatal(err)
			}

			pid, socket := postmaster(t, dir), servers[0].socket
			if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("the socket's folder: %v, %v", info, err)
			}
			if got := query(t, servers[0], "SHOW listen_addresses"); got != "" {
				t.Errorf("it listens on %q", got)
			}
			query(t, servers[0], "CREATE TABLE kept AS SELECT 'yes' AS answer")
			for _, server := range servers {
				query(t, server, "TABLE kept") // after the ones before it have closed
				server.Close()
			}
			if err := syscall.Kill(pid, 0); err == nil || running(dir) {
				t.Error("the server outlived its last user")
			}
			if _, err := os.Stat(socket); err == nil && socket != folder(dir).server() {
				t.Errorf("%s is left behind", socket)
			}

			again := start(t, Options{Dir: dir})
			if got := query(t, again, "TABLE kept"); got != "yes" {
				t.Errorf("after a restart the table holds %q", got)
			}
		})
	}
}

func TestDeaths(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()

	user := exec.Command(os.Args[0])
	user.Env = append(os.Environ(), holdVariable+"="+dir)
	_, errIn := user.StdinPipe()
	output, errOut := user.StdoutPipe()
	if err := errors.Join(errIn, errOut, user.Start()); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "<nil>\n" {
		t.Fatal(line)
	}
	if !running(dir) {
		t.Fatal("no server holds the lock")
	}
	_, _ = user.Process.Kill(), user.Wait()
	eventually(t, "the killed user's server stops", func() bool { return !running(dir) })

	server := start(t, Options{Dir: dir})
	query(t, server, "CREATE TABLE kept AS SELECT 'yes' AS answer")
	crashed := postmaster(t, dir)
	if err := syscall.Kill(crashed, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the crashed server is back", func() bool {
		answer, _ := tryQuery(t.Context(), server, "TABLE kept")
		return answer == "yes" && postmaster(t, dir) != crashed
	})

	if err := syscall.Kill(parentOf(t, postmaster(t, dir)), syscall.SIGKILL); err != nil {
		t.Fatal("cannot kill the keeper", err)
	}
	eventually(t, "the killed keeper's server stops", func() bool { return !running(dir) })
	server.Close()
	if got := query(t, start(t, Options{Dir: dir}), "TABLE kept"); got != "yes" {
		t.Errorf("the table holds %q", got)
	}
}

func TestACopyOfARunningFolderIsItsOwn(t *testing.T) {
	t.Parallel()
	dir, copied := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	original := start(t, Options{Dir: dir})
	query(t, original, "CREATE TABLE kept AS SELECT 'yes' AS answer")
	if out, _ := exec.Command("cp", "-R", dir, copied).CombinedOutput(); len(out) > 0 {
		t.Logf("%s", out) // some cannot copy a socket
	}
	query(t, start(t, Options{Dir: copied}), "DROP TABLE kept")
	query(t, original, "TABLE kept")
}

// The other host's locks are invisible here, as on a shared disk that keeps them per host.
func TestAnotherHostsFolderIsRefused(t *testing.T) {
	t.Parallel()
	dir := folder(t.TempDir())
	theirs, _ := json.Marshal(claim{Host: "node17", Boot: "another", Socket: dir.server()})
	if err := os.WriteFile(dir.claim(), theirs, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Start(t.Context(), Options{Dir: string(dir)})
	if err == nil || !strings.Contains(err.Error(), `"node17"`) || !strings.Contains(err.Error(), dir.claim()) {
		t.Errorf("got %v", err)
	}
	if now, _ := os.ReadFile(dir.claim()); string(now) != string(theirs) {
		t.Errorf("the claim became %q", now)
	}
	if _, err := os.Stat(dir.data()); err == nil {
		t.Error("a database was made")
	}
}

func TestAFailedStartGivesTheServersReason(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start(t, Options{Dir: dir}).Close()
	if err := os.WriteFile(filepath.Join(folder(dir).data(), "postgresql.auto.conf"), []byte("work_mem = lots\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Start(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "work_mem") {
		t.Errorf("got %v", err)
	}
	if running(dir) {
		t.Error("something still holds the server lock")
	}
}

func TestVariablesForAnotherServerAreIgnored(t *testing.T) {
	for name, value := range map[string]string{
		"PGOPTIONS": "-c default_transaction_read_only=on", "PGTARGETSESSIONATTRS": "standby", "PGCHANNELBINDING": "require", "PGSSLMODE": "verify-full",
	} {
		t.Setenv(name, value)
	}
	query(t, start(t, Options{Dir: t.TempDir()}), "CREATE TABLE made ()")
}
