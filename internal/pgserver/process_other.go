//go:build !linux

package pgserver

import "syscall"

// inheritedFolder is empty where an open folder has no path.
const inheritedFolder = ""

// stopWithParent needs Linux's death signal.
func stopWithParent(*syscall.SysProcAttr) {}
