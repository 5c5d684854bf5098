package services

import (
	"slices"
	"testing"
	"testing/fstest"
)

func TestCgroupQuotas(t *testing.T) {
	for _, c := range []struct {
		name, groups string
		files        map[string]string
		want         []int
	}{
		{"a container of one CPU", "0::/\n", map[string]string{"cpu.max": "100000 100000\n"}, []int{1}},
		{"a limit above the group", "0::/a/b\n", map[string]string{"a/b/cpu.max": "max 100000\n", "a/cpu.max": "250000 100000\n"}, []int{3}},
		{"version 1, whose container sees only its own group", "5:cpuset:/x\n4:cpu,cpuacct:/docker/12ab\n0::/\n",
			map[string]string{"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, []int{1}},
		{"version 1 with no limit", "1:cpu:/\n", map[string]string{"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, nil},
		{"not Linux", "", nil, nil},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.groups)}}
		for name, text := range c.files {
			root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupQuotas(root); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
