package services

import (
	"slices"
	"testing"
	"testing/fstest"
)

func TestMemoryLimitsOfBothKindsOfCgroup(t *testing.T) {
	root := fstest.MapFS{
		"proc/self/cgroup":                               {Data: []byte("0::/job/step\n4:memory:/old\n")},
		"sys/fs/cgroup/job/step/memory.max":              {Data: []byte("max\n")},
		"sys/fs/cgroup/job/memory.max":                   {Data: []byte("3000\n")},
		"sys/fs/cgroup/memory/old/memory.limit_in_bytes": {Data: []byte("5000\n")},
	}
	if got := cgroupMemory(root); !slices.Equal(got, []int64{3000, 5000}) {
		t.Errorf("got %v", got)
	}
}
