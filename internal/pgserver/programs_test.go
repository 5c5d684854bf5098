package pgserver

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// uninstall hides the machine's PostgreSQL, and returns the folder that downloads for dir go to.
func uninstall(t *testing.T, dir string) string {
	t.Helper()
	cache, err := os.MkdirTemp("/tmp", "pgserver-cache-")
	if err != nil {
		t.Fatal(err)
	}
	folders, root := usualFolders, rootCache
	t.Cleanup(func() { usualFolders, rootCache, _ = folders, root, os.RemoveAll(cache) })
	usualFolders, rootCache = nil, cache
	t.Setenv("PATH", "")
	if os.Geteuid() == 0 {
		return cache
	}
	return filepath.Join(dir, "programs")
}

func TestDownload(t *testing.T) {
	installed, err := Installed(t.Context(), Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	pinned := pinnedChecksums(t)
	dir := t.TempDir()
	cache := uninstall(t, dir)

	asked := make(chan string, 1)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- path.Base(r.URL.Path)
		_, _ = w.Write([]byte("not the pinned bundle"))
	}))
	defer mirror.Close()
	_, err = Start(t.Context(), Options{Dir: dir, Mirror: mirror.URL})
	if !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "SHA-256 mismatch") || !strings.Contains(err.Error(), installCommand(0)) {
		t.Fatalf("a bundle with another checksum gave %v", err)
	}

	// No test can forge the checksum, so the installed programs stand where the download would unpack.
	bundle := <-asked
	name, checksum := strings.TrimSuffix(bundle, ".tar.gz"), pinned[bundle].SHA256
	entry := filepath.Join(cache, name+"-"+checksum[:16])
	if err := errors.Join(
		os.MkdirAll(filepath.Join(entry, name), 0o755), os.Chmod(entry, 0o700),
		os.Symlink(installed, filepath.Join(entry, name, "bin")),
		os.WriteFile(filepath.Join(entry, ".complete"), []byte(checksum), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	if got := query(t, start(t, Options{Dir: dir, Mirror: mirror.URL}), "SELECT 'up'"); got != "up" {
		t.Errorf("got %q", got)
	}
	if len(asked) > 0 {
		t.Error("it downloaded again")
	}
}

func pinnedChecksums(t *testing.T) (byBundle map[string]struct{ SHA256 string }) {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/fergusstrange/embedded-postgres/v2").Output()
	if err != nil {
		t.Fatal(err)
	}
	manifest, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "internal/binaries/manifest.json"))
	if err := errors.Join(err, json.Unmarshal(manifest, &byBundle)); err != nil {
		t.Fatal(err)
	}
	return byBundle
}

func TestDataOfAnotherVersionIsLeftAlone(t *testing.T) {
	installed, err := Installed(t.Context(), Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	dir := folder(t.TempDir())
	version := filepath.Join(dir.data(), "PG_VERSION")
	if err := errors.Join(os.MkdirAll(dir.data(), 0o700), os.WriteFile(version, []byte("99\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err = Start(t.Context(), Options{Dir: string(dir), Bin: installed})
	if err == nil || !strings.Contains(err.Error(), "needs PostgreSQL 99") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(version); err != nil {
		t.Error(err)
	}
}
