package pgserver

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// folder is the absolute path of the server's state. All of it belongs to the
// user, except that under root server/ belongs to the server's account.
type folder string

func (f folder) usersLock() string  { return filepath.Join(string(f), "users.lock") }
func (f folder) serverLock() string { return filepath.Join(string(f), "server.lock") }
func (f folder) claim() string      { return filepath.Join(string(f), "claim.json") }
func (f folder) log() string        { return filepath.Join(string(f), "postgres.log") }
func (f folder) server() string     { return filepath.Join(string(f), "server") }
func (f folder) data() string       { return filepath.Join(f.server(), "data") }
func (f folder) pidFile() string    { return filepath.Join(f.data(), "postmaster.pid") }

// Beside the data folder: one that is being made, and one that an evicted server may still have open.
const draftData, evictedData = "data.new", "data.evicted"

func openFolder(path string) (folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if uid := owner(info).Uid; int(uid) != os.Geteuid() {
		return "", fmt.Errorf("%s belongs to user %d; run as that user, or set SLOTWISE_HOME to a folder of your own",
			path, uid)
	}
	return folder(path), os.Chmod(path, 0o700)
}

func owner(info fs.FileInfo) *syscall.Credential {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
}

func sameOwner(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && owner(infoA).Uid == owner(infoB).Uid
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
