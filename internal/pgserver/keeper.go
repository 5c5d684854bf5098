package pgserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"slotwise/internal/filelock"
)

const (
	// keeperName as a program's argv[0] makes it the keeper.
	keeperName = "slotwise-postgres-keeper"
	// A first server that exits by itself within settleTime cannot start at all.
	settleTime   = 5 * time.Second
	restartDelay = 200 * time.Millisecond
	// claimInterval is how often the keeper checks that the folder is still this host's.
	claimInterval = time.Second
)

// The keeper is whichever program called Start, run again. Taking over in init lets test
// binaries serve too, and keeps to the main thread, whose life the death signal follows.
func init() {
	if len(os.Args) != 2 || os.Args[0] != keeperName {
		return
	}
	var p plan
	err := json.Unmarshal([]byte(os.Args[1]), &p)
	if err == nil {
		if err = p.keep(os.NewFile(3, "server.lock")); p.stands() {
			err = errors.Join(err, dropClaim(p.Dir, p.Socket))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, keeperName+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// keep runs the server, and restarts it after a crash, until its last user has gone.
func (p plan) keep(lock *os.File) error {
	// Batch systems signal every process of a job, and the users need the server while they wind down.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	server, err := os.Open(p.Dir.server())
	if err != nil {
		return err
	}
	defer server.Close()

	unused := make(chan error)
	go func() {
		alone, err := filelock.Wait(p.Dir.usersLock(), filelock.Exclusive)
		unused <- err
		<-unused // never: newcomers must wait until this process has exited
		_ = alone.Close()
	}()

	evicted := make(chan struct{})
	go func() {
		for !p.lost() {
			time.Sleep(claimInterval)
		}
		close(evicted)
	}()

	for first := true; ; first = false {
		for !p.stands() { // while the disk is out of reach, another host may take the folder
			select {
			case err := <-unused:
				return err
			case <-evicted:
				return errEvicted
			case <-time.After(restartDelay):
			}
		}
		cmd := p.postgres(lock, server)
		started := time.Now()
		if err := cmd.Start(); err != nil {
			return err
		}
		exited := make(chan error, 1)
		go func() { exited <- cmd.Wait() }()
		select {
		case err := <-unused:
			if !p.lost() {
				return errors.Join(err, cmd.Process.Signal(fastShutdown), <-exited)
			}
		case <-evicted:
		case err := <-exited:
			if first && cmd.ProcessState.ExitCode() > 0 && time.Since(started) < settleTime {
				return err
			}
			select {
			case err := <-unused:
				return err
			case <-time.After(restartDelay):
				continue
			}
		}
		// An orderly end would write a checkpoint, and remove the socket of the server that follows.
		return errors.Join(errEvicted, cmd.Process.Kill(), <-exited)
	}
}

var errEvicted = errors.New("the folder's claim is no longer this server's")

// fastShutdown makes PostgreSQL end its sessions, write a checkpoint and exit.
const fastShutdown = syscall.SIGINT

func (p plan) postgres(lock, server *os.File) *exec.Cmd {
	socket := p.Socket
	if socket == p.Dir.server() {
		socket = p.serverPath()
	}
	cmd := p.command(filepath.Join(p.Bin, "postgres"), lock, server,
		"-D", filepath.Join(p.serverPath(), "data"), "-p", port,
		"-c", "listen_addresses=",
		"-c", `unix_socket_directories="`+socket+`"`,
		"-c", "unix_socket_permissions=0700",
		"-c", "log_checkpoints=off",
		"-c", "max_logical_replication_workers=0", // one process less to start
		"-c", "jit=off") // compiling costs the views more than it saves
	if p.Disposable {
		cmd.Args = append(cmd.Args, "-c", "fsync=off", "-c", "max_connections=500")
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	stopWithParent(cmd.SysProcAttr)
	return cmd
}
