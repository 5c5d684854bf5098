package pgserver

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// account is who the server runs as. Its zero value is the user.
type account struct{ Credential *syscall.Credential }

// serverAccount picks an unprivileged account for root, as whom PostgreSQL refuses to run.
// It is never "nobody", which unrelated services share.
func serverAccount(dir folder) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(dir.server()); err == nil && owner(info).Uid != 0 {
		return account{owner(info)}, nil
	}
	for _, name := range []string{"slotwise", "postgres", "daemon"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, errUID := strconv.ParseUint(found.Uid, 10, 32)
		gid, errGID := strconv.ParseUint(found.Gid, 10, 32)
		return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(errUID, errGID)
	}
	return account{}, errors.New("PostgreSQL does not run as root; make it an account with `useradd --system slotwise`")
}

// give hands the account a folder of root's, and all in it: root may have copied it from elsewhere.
func (a account) give(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || a.Credential == nil || owner(info).Uid == a.Credential.Uid {
		return err
	}
	var paths []string
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	// Each folder comes after its content, so the account can swap nothing under these calls.
	for _, path := range slices.Backward(paths) {
		err = errors.Join(err, os.Lchown(path, int(a.Credential.Uid), int(a.Credential.Gid)))
	}
	return err
}

func (a account) command(path string, args ...string) *exec.Cmd {
	return &exec.Cmd{
		Path: path, Args: append([]string{path}, args...), Dir: "/", Env: programEnvironment(),
		SysProcAttr: &syscall.SysProcAttr{Credential: a.Credential},
	}
}

// programEnvironment leaves out the user's secrets, and the PG variables meant for other servers.
func programEnvironment() []string {
	env := []string{"LC_ALL=C"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "TZ"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
