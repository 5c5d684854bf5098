package examples

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	sweepfile "slotwise/schema/sweep"
)

func TestEveryExampleIsInsideAndValid(t *testing.T) {
	var inside []string
	for _, paths := range pathsByName() {
		inside = append(inside, paths...)
	}
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, entry.IsDir(), strings.HasSuffix(path, ".go"), strings.HasPrefix(path, "strategy/"):
		case !slices.Contains(inside, path):
			t.Errorf("%s is not in the program; add its folder to FS", path)
		case strings.HasSuffix(path, ".yaml") && path != "walkthrough/mydsp.yaml":
			_, err = sweepfile.Read(path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
