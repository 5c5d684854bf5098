// Package filelock takes locks that the kernel drops however their holders die.
// A lock lasts until every copy of its file's descriptor is closed, so a child can inherit it.
package filelock

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Mode says whether others may hold the lock too.
type Mode int

// The modes.
const (
	Shared    Mode = syscall.LOCK_SH
	Exclusive Mode = syscall.LOCK_EX
)

// Wait returns the locked file, which it creates if need be.
func Wait(path string, mode Mode) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), int(mode))
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return file, nil
}

// Try is Wait, but returns no file and no error if the lock is taken.
func Try(path string, mode Mode) (*os.File, error) {
	file, err := Wait(path, mode|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return file, err
}

// Blocks reports whether Wait would have to wait.
func Blocks(path string, mode Mode) bool {
	file, err := Try(path, mode)
	if file != nil {
		Release(file)
	}
	return file == nil && err == nil
}

// Release ends a lock now. Closing alone would leave it to any child that is between fork and exec.
func Release(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // either call fails only if the file is closed already
	_ = file.Close()
}
