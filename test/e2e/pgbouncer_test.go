package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"slotwise/internal/servertest"
)

const pgBouncerConfig = `[databases]
pooled = host=%s port=%s dbname=%s
[pgbouncer]
pool_mode = session
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = users.txt
`

func findPgBouncer(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("PgBouncer is not installed")
	}
	t.Skip("PgBouncer is not installed")
	return ""
}

// startPgBouncer pools a database in session mode for its owner and the other roles, and returns the owner's URL.
func startPgBouncer(t *testing.T, database *pgx.ConnConfig, others ...string) string {
	t.Helper()
	cmd := exec.Command(findPgBouncer(t), "pgbouncer.ini")
	if os.Geteuid() == 0 { // as which it refuses to run
		cmd.Args = append(cmd.Args, "--user", "nobody")
	}
	// Only we may open the server's socket.
	server := newProxy(t, "unix", filepath.Join(database.Host, ".s.PGSQL.5432"))
	serverHost, serverPort, _ := net.SplitHostPort(server.address)
	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	var users string
	for _, role := range append(others, database.User) {
		users += fmt.Sprintf("%q \"\"\n", role)
	}
	cmd.Dir = t.TempDir()
	for name, text := range map[string]string{
		"pgbouncer.ini": fmt.Sprintf(pgBouncerConfig, serverHost, serverPort, database.Database, host, port),
		"users.txt":     users,
	} {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	start(t, cmd).says("process up")
	return "postgres://" + database.User + "@" + address + "/pooled?sslmode=disable"
}

func TestPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	database, err := pgx.ParseConfig(servertest.DatabaseURL(t))
	if err != nil {
		t.Fatal(err)
	}
	pooled := newUser(t, "SLOTWISE_DATABASE_URL="+startPgBouncer(t, database))
	direct := pooled.with("SLOTWISE_DATABASE_URL=" + servertest.DatabaseURL(t))
	pooled.write("sweep.yaml", tinySweep("pooled", 5, "network: {value: gcn}"))
	for _, u := range []*user{pooled, direct} {
		u.run("run", "sweep.yaml")
	}

	// A pooler that does not know the select-only role leaves queries to the owner, in read-only transactions.
	reader := database.Database + "_slotwise_reader"
	for role, u := range map[string]*user{
		database.User: pooled,
		reader:        pooled.with("SLOTWISE_DATABASE_URL=" + startPgBouncer(t, database, reader)),
	} {
		if got := u.value("current_user"); got != role {
			t.Errorf("a query ran as %s, not as %s", got, role)
		}
		mentions(t, u.run("leaderboard", "pooled"), "speedup")
		mentions(t, u.refused("sql", "DELETE FROM store.run"), "only reads")
		sameResults(t, "read as "+role, u.results("pooled"), direct.results("pooled"))
	}

	// The server's connections are used again, and must be neither read-only nor locked.
	for _, u := range []*user{pooled, direct} {
		u.run("extend", "pooled", "--iterations", "10")
	}
	sameResults(t, "extended", pooled.results("pooled"), direct.results("pooled"))
}
