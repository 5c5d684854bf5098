package files

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome replaces a leading ~/, which no shell does in a file or after --flag=.
// With an error, it returns the path as it was.
func ExpandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return filepath.Join(home, rest), nil
}
