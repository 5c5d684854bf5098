package hexagon

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"slotwise/llvm"
)

// CommandLine is a compiler's arguments, but for its output.
type CommandLine struct {
	Input string
	Stage string   // "-c", "-S", or "" if the output's name decides
	LLC   []string // what clang would tell its own code generator, and IR does not record
	clang []string
}

var valueFlags = strings.Fields(`-I -D -U -G -x -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter -isysroot -iprefix
	--sysroot -target -mllvm -Xclang -Xpreprocessor -Xassembler -Xlinker --param -L -l -B -T -u -z -iwithprefix -iwithprefixbefore
	-dumpdir --include --serialize-diagnostics`)

var codelessFlags = strings.Fields("-E -M -MM -emit-llvm -fsyntax-only -### --version -dumpversion -dumpmachine")

// TakesValue reports whether the argument after a flag of clang's belongs to it.
func TakesValue(flag string) bool { return slices.Contains(valueFlags, flag) }

var forLLC = map[string]string{
	"-O0": "-O0", "-O1": "-O1", "-O": "-O1", "-Og": "-O1", "-O2": "-O2", "-Os": "-O2", "-Oz": "-O2", "-O3": "-O3", "-O4": "-O3", "-Ofast": "-O3",
	"-ffunction-sections": "-function-sections=true", "-fno-function-sections": "-function-sections=false",
	"-fdata-sections": "-data-sections=true", "-fno-data-sections": "-data-sections=false",
	"-fzero-initialized-in-bss": "-nozero-initialized-in-bss=false", "-fno-zero-initialized-in-bss": "-nozero-initialized-in-bss=true",
	"-fuse-init-array": "-use-ctors=false", "-fno-use-init-array": "-use-ctors=true",
	"-ffp-contract=fast": "-fp-contract=fast", "-ffast-math": "-fp-contract=fast", "-ffp-contract=on": "-fp-contract=on", "-ffp-contract=off": "-fp-contract=off",
	"-femulated-tls": "-emulated-tls=true", "-fstack-size-section": "-stack-size-section=true",
}

// ParseCommandLine sorts the arguments that one would give clang to compile one file.
func ParseCommandLine(args []string) (CommandLine, error) {
	var line CommandLine
	for i := 0; i < len(args); i++ {
		arg, value := args[i], ""
		if TakesValue(arg) {
			if i++; i == len(args) {
				return line, fmt.Errorf("%s needs a value", arg)
			}
			value = args[i]
		}
		if inner, ok := strings.CutPrefix(arg, "-mllvm="); ok {
			arg, value = "-mllvm", inner
		}
		switch {
		case arg == "-mllvm" && !isCodeOption(value):
			return line, fmt.Errorf("-mllvm %s: expected an option that leaves llc printing assembly, as -NAME or -NAME=VALUE", value)
		case arg == "-c", arg == "-S":
			line.Stage = arg
		case slices.Contains(codelessFlags, arg), strings.HasPrefix(arg, "-print-"):
			return line, fmt.Errorf("%s makes no code; run clang for that", arg)
		case strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "@"):
			line.addFlag(arg, value)
		case arg == "": // as clang does, since a Makefile's empty variable may be quoted
		case line.Input != "":
			return line, fmt.Errorf("compile takes one file at a time, and got %s and %s", line.Input, arg)
		default:
			line.Input = arg
		}
	}
	if line.Input == "" {
		return line, errors.New("name a file of C or LLVM IR")
	}
	// Clang checks the flags for C. For IR it is not run, and a misspelt flag of this program's would pass unseen.
	if at := slices.IndexFunc(line.clang, func(flag string) bool { return strings.HasPrefix(flag, "--") }); at >= 0 && llvm.IsIR(line.Input) && !strings.HasPrefix(line.clang[at], "--target") {
		return line, fmt.Errorf("unknown flag: %s", line.clang[at])
	}
	return line, nil
}

// isCodeOption rules out the arguments with which llc would succeed, and print something else or print elsewhere.
func isCodeOption(argument string) bool {
	name := optionName(argument)
	return strings.HasPrefix(argument, "-") && !strings.HasPrefix(name, "help") &&
		!slices.Contains(strings.Fields("h o version filetype run-pass passes start-before start-after stop-before stop-after"), name) && name != ""
}

func (line *CommandLine) addFlag(flag, value string) {
	own := forLLC[flag]
	for _, prefix := range []string{"-G=", "-G", "-msmall-data-threshold="} {
		if size, ok := strings.CutPrefix(flag, prefix); ok && own == "" {
			own = "-hexagon-small-data-threshold=" + size + value
		}
	}
	if version, ok := strings.CutPrefix(strings.Replace(flag, "-mcpu=hexagonv", "-mv", 1), "-mv"); ok && version != "" && version[0] <= '9' {
		own = "-mcpu=hexagonv" + version
	}
	if flag == "-mllvm" { // clang's optimiser may have a use for it too
		own = value
	}
	if own != "" {
		line.LLC = overriding(line.LLC, []string{own})
	}
	if line.clang = append(line.clang, flag); TakesValue(flag) {
		line.clang = append(line.clang, value)
	}
}

// DefaultOutput is the file that a compiler writes if it is given no name.
func (line CommandLine) DefaultOutput() string {
	stem := strings.TrimSuffix(filepath.Base(line.Input), filepath.Ext(line.Input))
	if line.Stage == "-c" {
		return stem + ".o"
	}
	return stem + ".s"
}

// WantsObject reports whether an output is to be assembled.
func (line CommandLine) WantsObject(output string) bool {
	extension := strings.ToLower(filepath.Ext(output))
	return extension == ".o" && line.Stage != "-S" || extension != ".s" && line.Stage == "-c"
}

// ClangFlags returns the flags for Load. A dependency file describes the output, which clang never sees.
func (line CommandLine) ClangFlags(output string) []string {
	return llvm.WithDependencyFile(line.clang, output)
}
