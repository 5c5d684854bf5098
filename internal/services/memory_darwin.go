package services

import "golang.org/x/sys/unix"

// AllottedMemory returns the bytes that this process may use, or 0 if that is not known.
func AllottedMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize")
	return int64(bytes)
}
