package llvmtest

import _ "embed"

// Runtime is the C that a freestanding program needs to run under qemu, on any target that slotwise compiles for.
//
//go:embed c/runtime.c
var Runtime string
