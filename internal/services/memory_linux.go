package services

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// AllottedMemory returns the bytes that this process may use, or 0 if that is not known: the least of
// the machine's memory, its cgroups' limits, and what its limit on addresses leaves.
var AllottedMemory = sync.OnceValue(func() int64 {
	limits := cgroupMemory(os.DirFS("/"))
	var machine syscall.Sysinfo_t
	if syscall.Sysinfo(&machine) == nil {
		limits = append(limits, int64(machine.Totalram)*int64(machine.Unit))
	}
	var addresses syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &addresses) == nil && int64(addresses.Cur) > 0 {
		var pages int64 // Go has reserved over a gigabyte of addresses by now
		status, _ := os.ReadFile("/proc/self/statm")
		_, _ = fmt.Sscan(string(status), &pages)
		limits = append(limits, max(int64(addresses.Cur)-pages*int64(os.Getpagesize()), 1))
	}
	if len(limits) == 0 {
		return 0
	}
	return slices.Min(limits)
})

// cgroupMemory returns the limits of this process's cgroup and those above it.
func cgroupMemory(root fs.FS) (limits []int64) {
	for _, dir := range cgroupFolders(root, "memory") {
		for _, name := range []string{"memory.max", "memory.limit_in_bytes"} {
			text, _ := fs.ReadFile(root, path.Join(dir, name)) // a missing file sets no limit
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit > 0 {
				limits = append(limits, limit)
			}
		}
	}
	return limits
}
