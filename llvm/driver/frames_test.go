package driver

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"slotwise/internal/llvmtest"
)

func TestFramesAreReadFromAssemblyAndCorrectClangs(t *testing.T) {
	usage := filepath.Join(t.TempDir(), "a.su")
	const source = `void use(char *);
void small(void) { char a[16]; use(a); }
void large(void) { char a[4400]; use(a); }
void varying(int n) { char a[n]; use(a); }`
	j := job{
		string(llvmtest.Tool(t, "clang")), "-cc1", "-triple", "hexagon", "-O2", "-S", "-o", "-",
		listFrames, "-stack-usage-file", usage, warnOfFrames + "1000", "-x", "c", "-",
	}
	assembly, _, err := j.run(t.Context(), []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	clangs := readFrames(assembly)
	if want := (frames{"small": 16, "large": 4400}); !maps.Equal(clangs, want) {
		t.Errorf("got %v, want %v", clangs, want)
	}
	ours := frames{"small": 24, "large": 4400}
	if !ours.drawSameWarnings(clangs, j) || (frames{"small": 1008, "large": 4400}).drawSameWarnings(clangs, j) {
		t.Error("only a frame above the limit should matter")
	}
	if err := ours.correctUsageFile(j); err != nil {
		t.Fatal(err)
	}
	const want = "<stdin>:2:small\t24\tstatic\n<stdin>:3:large\t4400\tstatic\n<stdin>:4:varying\t8\tdynamic\n"
	if got, _ := os.ReadFile(usage); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
