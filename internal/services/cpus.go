package services

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// allotments are the variables in which Slurm, PBS, Grid Engine and LSF state a job's CPUs.
// Not every site enforces them.
var allotments = []string{"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC"}

// AllottedCPUs returns how many CPUs this process may keep busy. It keeps its first answer,
// since a worker then raises GOMAXPROCS.
var AllottedCPUs = sync.OnceValue(func() int {
	limits := append(cgroupQuotas(os.DirFS("/")), runtime.GOMAXPROCS(0)) // which follows the affinity mask
	for _, name := range allotments {
		if n, err := strconv.Atoi(os.Getenv(name)); err == nil && n > 0 {
			limits = append(limits, n)
		}
	}
	return slices.Min(limits)
})

// cgroupQuotas returns the quotas of this process's cgroup and those above it, rounded up to whole CPUs.
// Go reads only the first, and takes any less than 2 for 2.
func cgroupQuotas(root fs.FS) (cpus []int) {
	read := func(name ...string) string {
		text, _ := fs.ReadFile(root, path.Join(name...)) // a missing file sets no quota
		return strings.TrimSpace(string(text))
	}
	for _, dir := range cgroupFolders(root, "cpu") {
		limit := cmp.Or(read(dir, "cpu.max"), read(dir, "cpu.cfs_quota_us")+" "+read(dir, "cpu.cfs_period_us"))
		var quota, period int
		if _, err := fmt.Sscan(limit, &quota, &period); err == nil && quota > 0 && period > 0 {
			cpus = append(cpus, (quota+period-1)/period)
		}
	}
	return cpus
}

// cgroupFolders returns the folders of this process's cgroup for a controller, and of those above it.
func cgroupFolders(root fs.FS, controller string) (folders []string) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // with none, there is no limit
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3) // hierarchy, controllers (none in version 2), group
		if len(fields) < 3 {
			continue
		}
		mount := "sys/fs/cgroup"
		if slices.Contains(strings.Split(fields[1], ","), controller) {
			mount = path.Join(mount, controller)
		} else if fields[1] != "" {
			continue
		}
		for group := path.Join("/", fields[2]); group != "/"; group = path.Dir(group) {
			folders = append(folders, path.Join(mount, group))
		}
		folders = append(folders, mount)
	}
	return folders
}
