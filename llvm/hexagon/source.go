package hexagon

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/llvm"
	"slotwise/llvm/ir"
)

// SafeVectoriser is the option of LLVM's that holds its vectoriser to a loop's dependence distances. When it
// maximises bandwidth, LLVM 22 raises the lanes to a whole HVX vector after it has limited them to what is safe.
const SafeVectoriser = "-vectorizer-maximize-bandwidth=false"

// ClangDefaults come before the user's flags, which override them.
var ClangDefaults = []string{
	"--target=hexagon-unknown-linux-musl", "-mcpu=" + defaultCPU, "-O2", "-fno-pic", "-mllvm", SafeVectoriser,
}

// IsSource reports whether a file is named like one that Load reads.
func IsSource(path string) bool { return llvm.IsC(path) || llvm.IsIR(path) }

var targetTriple = regexp.MustCompile(`(?m)^target triple = "([^"]*)"`)

// Load returns a file as optimised IR for Hexagon, with clang's warnings. IR is taken as it stands.
func Load(ctx context.Context, path string, clangFlags []string) (module, warnings []byte, err error) {
	if !IsSource(path) {
		return nil, nil, files.Errorf(path, 0, "expected C or C++ (.c, .i, .cc, .cpp, .cxx) or LLVM IR (.ll, .bc)")
	}
	if _, err := os.Stat(path); err != nil {
		return nil, nil, err
	}
	var tool llvm.Tool
	switch {
	case llvm.IsC(path):
		if tool, err = llvm.Find(ctx, "clang"); err == nil {
			module, warnings, err = llvm.EmitIR(ctx, tool, path, slices.Concat(ClangDefaults, clangFlags))
		}
	case strings.EqualFold(filepath.Ext(path), ".bc"):
		if tool, err = llvm.Find(ctx, "llvm-dis"); err == nil {
			module, warnings, err = tool.Output(ctx, nil, "-o", "-", llvm.FileArgument(path))
		}
	default:
		module, err = files.ReadText(path, ir.MaxBytes)
	}
	if err != nil {
		return nil, nil, err
	}
	return module, warnings, checkTarget(path, module)
}

func checkTarget(path string, module []byte) error {
	switch triple := targetTriple.FindSubmatch(module); {
	case triple == nil:
		return files.Errorf(path, 0, "this IR names no target; make it with clang --target=hexagon -O2 -S -emit-llvm")
	case !strings.HasPrefix(string(triple[1]), "hexagon"):
		return files.Errorf(path, 0, "this is for %s, not Hexagon; compile it with --target=hexagon", triple[1])
	}
	return nil
}
