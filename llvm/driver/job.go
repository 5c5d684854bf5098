package driver

import (
	"context"
	"slices"

	"slotwise/llvm"
)

// job is one command that clang's driver would run: the program, then its arguments.
// A job of the compiler proper has "-cc1" first, and ends with "-x LANGUAGE INPUT".
type job []string

func (j job) compiles() bool { return len(j) > 4 && j[1] == "-cc1" }

func (j job) input() string { return j[len(j)-1] }

func (j job) language() string { return j[len(j)-2] }

// flags returns the arguments of a job that compiles, without its input.
func (j job) flags() flagList { return parseFlags(j[2 : len(j)-3]) }

func (j job) has(names ...string) bool { return j.compiles() && j.flags().has(names...) }

func (j job) triple() string {
	if !j.compiles() {
		return ""
	}
	return j.flags().value("-triple")
}

func (j job) output() string { return parseFlags(j[1:]).value("-o") }

func (j job) generatesCode() bool { return j.has("-S", "-emit-obj") }

func (j job) emitsIR() bool { return j.has("-emit-llvm", "-emit-llvm-bc") }

func (j job) optimises() bool {
	return j.has("-O1", "-O2", "-O3", "-Os", "-Oz", "-Og", "-Ofast", "-O")
}

// with adds flags to a job that compiles. They come last, so they override the user's.
func (j job) with(flags ...string) job { return slices.Concat(j[:len(j)-3], flags, j[len(j)-3:]) }

// withLLVMOptions puts options of LLVM's before the user's, which override them.
func (j job) withLLVMOptions(options []string) job {
	return slices.Concat(j[:2], asClangFlags(options), j[2:])
}

func asClangFlags(llvmOptions []string) (flags []string) {
	for _, option := range llvmOptions {
		flags = append(flags, "-mllvm", option)
	}
	return flags
}

// writingTo redirects a job's output.
func (j job) writingTo(path string) job {
	j, output := slices.Clone(j), j.output()
	for i := 1; i < len(j); i++ {
		if j[i-1] == "-o" && j[i] == output {
			j[i] = path
		}
	}
	return j
}

// doing gives a job that generates code another action.
func (j job) doing(action string) job {
	j = slices.Clone(j)
	j[slices.IndexFunc(j, func(arg string) bool { return arg == "-S" || arg == "-emit-obj" })] = action
	return j
}

// emittingIR makes a job that generates code print its IR instead.
func (j job) emittingIR() job { return j.doing("-emit-llvm").writingTo("-") }

// readingIR makes a job that compiles read IR from its standard input.
func (j job) readingIR() job { return slices.Concat(j[:len(j)-2], job{"ir", "-"}) }

func (j job) run(ctx context.Context, input []byte) (stdout, diagnostics []byte, err error) {
	return llvm.Tool(j[0]).Output(ctx, input, j[1:]...)
}
