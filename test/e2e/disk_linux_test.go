package e2e

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// smallDisk returns the path of a new file system in memory. It is mounted nowhere,
// so it goes with this process. Making one takes privileges.
func smallDisk(t *testing.T) (string, error) {
	config, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return "", err
	}
	defer unix.Close(config)
	if err := unix.FsconfigSetString(config, "size", "512m"); err != nil {
		return "", err
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return "", err
	}
	root, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	t.Cleanup(func() { _ = unix.Close(root) })
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), root), nil
}
