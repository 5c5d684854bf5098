package driver

import (
	"slices"
	"strings"
)

// The flags here are those of `clang -cc1`, into which clang's driver has turned the user's.
// A flag that no table names is still honoured: see (*unit).clangAgrees.

// flag is an argument, with the value that follows it if it takes one.
type flag struct{ name, value string }

type flagList []flag

// dashedValues are the flags whose values may look like flags.
var dashedValues = []string{"-mllvm", "-target-feature", "-o", "-main-file-name", "-MT", "-dependency-file"}

func parseFlags(args []string) flagList {
	var flags flagList
	for i := 0; i < len(args); i++ {
		f := flag{name: args[i]}
		if i+1 < len(args) && (!strings.HasPrefix(args[i+1], "-") || slices.Contains(dashedValues, f.name)) {
			i++
			f.value = args[i]
		}
		flags = append(flags, f)
	}
	return flags
}

// matches reports whether a flag is one of some names. A name that ends in * stands for all that start so.
func (f flag) matches(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		prefix, isPrefix := strings.CutSuffix(name, "*")
		return f.name == name || isPrefix && strings.HasPrefix(f.name, prefix)
	})
}

func (l flagList) has(names ...string) bool {
	return slices.ContainsFunc(l, func(f flag) bool { return f.matches(names...) })
}

// value returns that of the last flag of a name, or "".
func (l flagList) value(name string) string {
	for _, f := range slices.Backward(l) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// llcSwitches are the flags that IR does not record, as llc spells them.
var llcSwitches = map[string]string{
	"-O": "-O1", "-O1": "-O1", "-Og": "-O1", "-O2": "-O2", "-Os": "-O2", "-Oz": "-O2", "-O3": "-O3", "-Ofast": "-O3",

	"-ffunction-sections":          "-function-sections=true",
	"-fno-function-sections":       "-function-sections=false",
	"-fdata-sections":              "-data-sections=true",
	"-fno-data-sections":           "-data-sections=false",
	"-fno-unique-section-names":    "-unique-section-names=false",
	"-fno-zero-initialized-in-bss": "-nozero-initialized-in-bss=true",
	"-fno-use-init-array":          "-use-ctors=true",
	"-femulated-tls":               "-emulated-tls=true",
	"-enable-tlsdesc":              "-enable-tlsdesc=true",
	"-fstack-size-section":         "-stack-size-section=true",
	"-faddrsig":                    "-addrsig=true",
	"-fno-verbose-asm":             "-asm-verbose=false",
	"-no-integrated-as":            "-no-integrated-as=true",
	"-fno-dwarf-directory-asm":     "-dwarf-directory=false",
	"-fforce-dwarf-frame":          "-force-dwarf-frame-section=true",
	"-gstrict-dwarf":               "-strict-dwarf=true",
	"-ffp-contract=fast":           "-fp-contract=fast",
	"-ffp-contract=on":             "-fp-contract=on",
	"-ffp-contract=off":            "-fp-contract=on", // as clang has it: the IR then asks for no contraction
	"-debugger-tuning=gdb":         "-debugger-tune=gdb",
	"-debugger-tuning=lldb":        "-debugger-tune=lldb",
}

// llcPrefixes are the same for flags with a value, which follows the prefix.
var llcPrefixes = map[string]string{
	"-mllvm":             "",
	"-target-cpu":        "-mcpu=",
	"-target-abi":        "-target-abi=",
	"-mfloat-abi":        "-float-abi=",
	"-mrelocation-model": "-relocation-model=",
	"-split-dwarf-file":  "-split-dwarf-file=",
}

// forLLC returns a flag as llc spells it, if llc needs it.
func (f flag) forLLC() (string, bool) {
	if prefix, ok := llcPrefixes[f.name]; ok {
		return prefix + f.value, true
	}
	option, ok := llcSwitches[f.name]
	return option, ok
}

// llcFlags returns what clang would tell its own code generator, after some defaults.
// Only the last setting of an option is kept, since llc may refuse two.
func (l flagList) llcFlags(defaults []string) []string {
	options := slices.Clone(defaults)
	var features []string
	for _, f := range l {
		if option, ok := f.forLLC(); ok {
			options = slices.DeleteFunc(options, func(old string) bool { return optionName(old) == optionName(option) })
			options = append(options, option)
		}
		if f.name == "-target-feature" {
			features = append(features, f.value)
		}
	}
	if len(features) > 0 {
		options = append(options, "-mattr="+strings.Join(features, ","))
	}
	return options
}

func optionName(option string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(option, "-"), "=")
	if strings.TrimRight(name, "0123") == "O" {
		return "O"
	}
	return name
}

// divertingOptions would have llc succeed, and print something other than assembly or print it elsewhere.
var divertingOptions = strings.Fields(`h help help-hidden help-list help-list-hidden o version filetype run-pass passes
	start-before start-after stop-before stop-after`)

// divertsLLC reports whether a flag hands LLVM an option with which no back end could run llc.
func (f flag) divertsLLC() bool {
	name := optionName(f.value)
	isOption := strings.HasPrefix(f.value, "-") && name != ""
	return f.name == "-mllvm" && (!isOption || slices.Contains(divertingOptions, name))
}

// spentFlags are common flags that have had all their effect once the IR is made. Listing one only saves time.
var spentFlags = strings.Fields(`
	-triple -S -o -main-file-name -disable-free -clear-ast-before-backend -disable-llvm-verifier -discard-value-names
	-D* -U* -I* -include -imacros -isystem -iquote -idirafter -isysroot -internal-* -nostd* -nobuiltininc -resource-dir
	-dependency-file -MT -MP -sys-header-deps -dumpdir -split-dwarf-output
	-std=* -pthread -fgnuc-version=* -fdeprecated-macro
	-W* -w -pedantic* -ferror-limit -fcolor-diagnostics -fdiagnostics-* -fmessage-length=*
	-pic-level -pic-is-pie -fhalf-no-semantic-interposition -fvisibility* -static-define -fcommon -fno-plt
	-target-feature -tune-cpu -msoft-float -mqdsp6-compat -mframe-pointer=* -mconstructor-aliases -funwind-tables=*
	-ffreestanding -fno-builtin* -fshort-enums -fno-signed-char -fwrapv* -relaxed-aliasing -fskip-odr-check-in-gmf
	-menable-no-infs -menable-no-nans -fapprox-func -funsafe-math-optimizations -fno-signed-zeros -mreassociate
	-freciprocal-math -ffast-math -ffinite-math-only -complex-range=* -ffp-exception-behavior=* -frounding-math
	-fmath-errno -fno-rounding-math -stack-protector -stack-protector-buffer-size
	-fexceptions -fcxx-exceptions -fno-rtti -fno-threadsafe-statics
	-vectorize-loops -vectorize-slp -funroll-loops -fno-unroll-loops -fno-inline*
	-debug-info-kind=* -dwarf-version=* -gkey-instructions -ggnu-pubnames -fdwarf2-cfi-asm
	-fdebug-compilation-dir=* -fcoverage-compilation-dir=*
	-fdebug-prefix-map=* -fmacro-prefix-map=* -fcoverage-prefix-map=*`)

// areUnderstood reports whether IR and llcFlags together are known to say all that some flags do.
func (l flagList) areUnderstood() bool {
	return !slices.ContainsFunc(l, func(f flag) bool {
		_, translated := f.forLLC()
		return !translated && !f.matches(spentFlags...)
	})
}

var (
	// strictFlags ask for floating-point exceptions as the source has them.
	strictFlags = []string{"-ffp-exception-behavior=strict", "-ffp-exception-behavior=maytrap", "-frounding-math"}
	// observingFlags instrument or describe the passes, which distribution would run twice.
	observingFlags = strings.Fields(`-fsanitize* -fprofile* -coverage-* -fxray* -finstrument* -pg -fmemory-profile*
		-fpseudo-probe* -fpass-plugin=* -fembed-* -ffat-lto-objects -fthinlto-index=* -opt-record-* -Rpass*
		-ftime-* -serialize-diagnostic-file -save-temps* -disable-llvm-passes`)
	// driverOnlyFlags are flags of clang's driver that leave no trace in its jobs.
	driverOnlyFlags = strings.Fields("-### -fdriver-only -time -fproc-stat-report* -gen-reproducer* -ccc-*")
	// databaseFlags have the driver itself write an entry of a compilation database.
	databaseFlags = []string{"-MJ*", "-gen-cdb-fragment-path"}
)

// firstOf returns the first argument that is one of some flags, or "".
func firstOf(args, names []string) string {
	for _, arg := range args {
		if (flag{name: arg}).matches(names...) {
			return arg
		}
	}
	return ""
}
