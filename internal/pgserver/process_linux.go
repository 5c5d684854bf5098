package pgserver

import "syscall"

// inheritedFolder names the second extra file of a child. Through it an
// unprivileged server reaches its folder below ancestors that it may not enter, such as /root.
const inheritedFolder = "/proc/self/fd/4"

// stopWithParent covers the case of the keeper itself being killed.
func stopWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = fastShutdown }
