package driver

import (
	"strings"

	"slotwise/llvm/aarch64"
	"slotwise/llvm/arm"
	"slotwise/llvm/backend"
	"slotwise/llvm/codegen"
	"slotwise/llvm/riscv"
)

// backends lists each back end under a prefix of the triples that it serves. The first match wins.
var backends = []struct {
	prefix  string
	backend *codegen.Backend
}{
	{"hexagon", &hexagonBackend},
	{"aarch64-", backend.Backend(aarch64.For)},
	{"arm64-", backend.Backend(aarch64.For)},
	{"armv", backend.Backend(arm.For)},
	{"thumbv", backend.Backend(arm.For)},
	{"riscv32-", backend.Backend(riscv.For)},
	{"riscv64-", backend.Backend(riscv.For)},
}

// defaultTriple is the target of Compile for C, if no flag names one.
const defaultTriple = "hexagon-unknown-linux-musl"

// backendFor returns nil for a target that has none.
func backendFor(triple string) *codegen.Backend {
	for _, entry := range backends {
		if strings.HasPrefix(triple, entry.prefix) {
			return entry.backend
		}
	}
	return nil
}

func knownTargets() string {
	var names []string
	for _, entry := range backends {
		names = append(names, strings.TrimSuffix(entry.prefix, "-"))
	}
	return strings.Join(names, ", ")
}
