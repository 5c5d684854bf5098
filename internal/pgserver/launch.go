package pgserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	socketName = ".s.PGSQL." + port
	// maxSocketPath is what macOS allows; Linux allows 107 bytes.
	maxSocketPath = 103
)

// plan is all that the keeper needs to know.
type plan struct {
	claim
	Bin        string
	Account    account
	Disposable bool
}

// launch creates the database if need be, and hands the server lock to a new keeper.
func launch(ctx context.Context, dir folder, lock *os.File, opts Options) (ended <-chan struct{}, err error) {
	p := plan{claim: thisHost(), Disposable: opts.Disposable}
	p.Dir = dir
	if p.Account, err = serverAccount(dir); err != nil {
		return nil, err
	}
	old, _ := loadClaim(dir) // stake reports what is wrong with it
	if p.Socket, err = socketFolder(dir, p.Account, p.supersedes(old)); err != nil {
		return nil, err
	}
	if err := p.stake(); err != nil {
		if p.Socket != dir.server() {
			_ = os.Remove(p.Socket)
		}
		return nil, err
	}
	defer func() {
		if err != nil && p.stands() {
			_ = dropClaim(dir, p.Socket)
		}
	}()
	if err := p.inherit(ctx, lock, opts.Notices); err != nil {
		return nil, err
	}
	if p.Bin, err = findOrFetch(ctx, dir, p.Account, opts); err != nil {
		return nil, err
	}
	if err := p.createDatabase(lock); err != nil {
		return nil, err
	}
	// No server holds the lock, so these are stale, and the process ID in them may be another's by now.
	_ = os.Remove(dir.pidFile())
	clearSocket(dir, dir.server())
	return p.startKeeper(lock)
}

// socketFolder makes the server's folder and prefers it, unless clients could not name a socket there.
// A takeover avoids it too, because the evicted server removes whatever socket is there when it ends.
func socketFolder(dir folder, as account, takeover bool) (string, error) {
	if err := errors.Join(os.MkdirAll(dir.server(), 0o700), as.give(dir.server())); err != nil {
		return "", err
	}
	// Commas and quotes are syntax in PostgreSQL's lists of hosts.
	if !takeover && len(filepath.Join(dir.server(), socketName)) <= maxSocketPath &&
		!strings.ContainsAny(dir.server(), `,"`) {
		return dir.server(), nil
	}
	short, err := os.MkdirTemp("/tmp", "slotwise-socket-") // TMPDIR may itself be long
	if err != nil {
		return "", err
	}
	return short, as.give(short)
}

// clearSocket removes what a killed server leaves in its socket folder, and the folder if it is temporary.
func clearSocket(dir folder, socket string) {
	if !sameOwner(socket, dir.server()) {
		return
	}
	_ = os.Remove(filepath.Join(socket, socketName))
	_ = os.Remove(filepath.Join(socket, socketName+".lock"))
	if socket != dir.server() {
		_ = os.Remove(socket)
	}
}

// createDatabase runs initdb, unless there is data already.
func (p plan) createDatabase(lock *os.File) error {
	args := []string{
		"--username", superuser, "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C",
	}
	if p.Disposable {
		args = append(args, "--no-sync")
	}
	return p.makeData(lock, filepath.Join(p.Bin, "initdb"), args...)
}

// makeData has a program fill the folder that is its last argument, and only then calls that
// the data folder, so that an interruption leaves no half. It does nothing if there is one.
func (p plan) makeData(lock *os.File, program string, args ...string) error {
	if _, err := os.Stat(p.Dir.data()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := filepath.Join(p.Dir.server(), draftData)
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	server, err := os.Open(p.Dir.server())
	if err != nil {
		return err
	}
	defer server.Close()
	cmd := p.command(program, lock, server, append(args, filepath.Join(p.serverPath(), draftData))...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, strings.TrimSpace(complaints.String()))
	}
	return errors.Join(os.Rename(draft, p.Dir.data()), server.Sync())
}

// command prepares a program for the server's account. It inherits the server lock and the open server folder.
func (p plan) command(program string, lock, server *os.File, args ...string) *exec.Cmd {
	cmd := p.Account.command(program, args...)
	cmd.ExtraFiles = []*os.File{lock, server}
	return cmd
}

// serverPath is the server folder as the programs of command must name it.
func (p plan) serverPath() string {
	if p.Account.Credential != nil && inheritedFolder != "" {
		return inheritedFolder
	}
	return p.Dir.server()
}

func (p plan) startKeeper(lock *os.File) (<-chan struct{}, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(p.Dir.log(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{keeperName, string(encoded)}, Dir: "/", Env: programEnvironment(),
		Stdout: log, Stderr: log, ExtraFiles: []*os.File{lock},
		// In a session of its own, it is spared the signals meant for the command that started it.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // its log says why
		close(ended)
	}()
	return ended, nil
}
