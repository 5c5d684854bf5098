package backend_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slotwise/internal/llvmtest"
	"slotwise/llvm/aarch64"
	"slotwise/llvm/arm"
	"slotwise/llvm/backend"
	"slotwise/llvm/codegen"
	"slotwise/llvm/riscv"
)

// platform is a CPU to compile for and emulate.
type platform struct {
	cpu, triple, qemu string
	family            backend.Family
	vectorBytes       int
}

var (
	a55 = platform{"cortex-a55", "aarch64-linux-musl", "aarch64 -cpu max", aarch64.For, 16}
	m7  = platform{"cortex-m7", "thumbv7em-none-eabihf", "arm -cpu cortex-m7", arm.For, 0}
	m55 = platform{"cortex-m55", "thumbv8.1m.main-none-eabihf", "arm -cpu cortex-m55", arm.For, 16}
	u74 = platform{"sifive-u74", "riscv64-linux-musl", "riscv64", riscv.For, 0}

	platforms = []platform{a55, m7, m55, u74}

	// Nothing was developed or tuned on these.
	others = []platform{
		{"cortex-a53", a55.triple, a55.qemu, aarch64.For, 16},
		{"cortex-m85", m55.triple, m55.qemu, arm.For, 16},
		{"cortex-m4", m7.triple, m7.qemu, arm.For, 0},
		{"cortex-r52", "armv8r-none-eabihf", "arm -cpu max", arm.For, 0},
		{"sifive-x280", u74.triple, "riscv64 -cpu max,vlen=512", riscv.For, 16},
		{"sifive-e76", "riscv32-none-elf", "riscv32", riscv.For, 0},
	}
)

func eachPlatform(t *testing.T, list []platform, test func(*testing.T, platform)) {
	for _, p := range list {
		t.Run(p.cpu, func(t *testing.T) { test(t, p) })
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (p platform) clang(t *testing.T, language string, input []byte, flags ...string) []byte {
	t.Helper()
	common := []string{
		"--target=" + p.triple, "-mcpu=" + p.cpu, "-ffreestanding", "-fno-pic", "-ffp-contract=off", "-w", "-nostdlibinc",
		"-x", language, "-", "-o", "-",
	}
	return must(llvmtest.Tool(t, "clang").Run(t.Context(), input, append(common, flags...)...))(t)
}

// load returns the IR of some C, optimised with -O2 unless the flags say otherwise.
func (p platform) load(t *testing.T, source string, flags ...string) []byte {
	t.Helper()
	return p.clang(t, "c", []byte(source), slices.Concat([]string{"-O2", "-S", "-emit-llvm"}, flags)...)
}

// compile fails the test if any function is not understood.
func (p platform) compile(t *testing.T, module []byte, options codegen.Options) *codegen.Result {
	t.Helper()
	result := must(backend.Compile(t.Context(), p.family, module, options))(t)
	for _, f := range result.Functions {
		if !f.Understood {
			t.Errorf("%s keeps LLVM's code: %s", f.Name, f.Kept)
		}
	}
	return result
}

var runtimes = map[string][]byte{}

// run links an object file, and returns what it prints.
func (p platform) run(t *testing.T, object []byte) []byte {
	t.Helper()
	if runtimes[p.cpu] == nil {
		runtimes[p.cpu] = p.clang(t, "c", []byte(llvmtest.Runtime), "-c", "-O1", "-fno-builtin", "-fomit-frame-pointer")
	}
	program := filepath.Join(t.TempDir(), "program")
	for path, content := range map[string][]byte{program + ".o": object, program + ".runtime.o": runtimes[p.cpu]} {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	must(llvmtest.Tool(t, "ld.lld").Run(t.Context(), nil, "-static", program+".o", program+".runtime.o", "-o", program))(t)

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	qemu := strings.Fields(p.qemu)
	output, err := exec.CommandContext(ctx, llvmtest.Qemu(t, qemu[0]), append(qemu[1:], program)...).Output()
	if err != nil || len(output) == 0 {
		t.Errorf("the program printed %d bytes: %v", len(output), err)
	}
	return output
}

// expectAsUnoptimised compiles a program, and checks that it prints what a build with -O0 does.
func (p platform) expectAsUnoptimised(t *testing.T, source string, options codegen.Options, flags ...string) *codegen.Result {
	t.Helper()
	want := p.run(t, p.clang(t, "c", []byte(source), "-c", "-O0"))
	result := p.compile(t, p.load(t, source, flags...), options)
	if got := p.run(t, p.clang(t, "assembler", result.Assembly, "-c")); !bytes.Equal(got, want) {
		t.Errorf("it prints\n%.400q, and unoptimised\n%.400q", got, want)
	}
	return result
}
