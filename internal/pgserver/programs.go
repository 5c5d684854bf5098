package pgserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	oldestMajor = 15
	newestMajor = 18 // of the downloads; an installed one may be newer
)

var downloads = map[int]embedded.PostgresVersion{15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18}

// usualFolders are where Debian, Red Hat, Homebrew and Postgres.app keep programs that are not on PATH.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// ErrNotInstalled means that no suitable PostgreSQL was found on this machine.
var ErrNotInstalled = errors.New("not installed")

// Installed returns the folder of the programs that Start would use. It downloads and starts nothing.
func Installed(ctx context.Context, opts Options) (string, error) {
	dir := folder(opts.Dir)
	as, err := serverAccount(dir)
	if err != nil {
		return "", err
	}
	major, err := dataMajor(dir)
	if err != nil {
		return "", err
	}
	if opts.Bin != "" {
		return checkChosen(opts.Bin, as, major)
	}
	for bin := range candidates(ctx) {
		if isUsualFolder(bin, major) {
			return bin, nil
		}
		if found, err := programMajor(bin, as); err == nil && suits(found, major) {
			return bin, nil
		}
	}
	if bin, err := fetch(ctx, dir, major, embedded.DownloadProvider{Offline: true}); err == nil {
		return bin, nil
	}
	return "", fmt.Errorf("%s is %w; install it with `%s`", describe(major), ErrNotInstalled, installCommand(major))
}

func findOrFetch(ctx context.Context, dir folder, as account, opts Options) (string, error) {
	opts.Dir = string(dir)
	bin, missing := Installed(ctx, opts)
	if !errors.Is(missing, ErrNotInstalled) {
		return bin, missing
	}
	major, err := dataMajor(dir)
	if err != nil {
		return "", err
	}
	if opts.Notices != nil {
		fmt.Fprintln(opts.Notices, "PostgreSQL is not installed; downloading it, once.")
	}
	if bin, err = fetch(ctx, dir, major, embedded.DownloadProvider{BaseURL: opts.Mirror}); err == nil {
		_, err = programMajor(bin, as) // it may lack a shared library
	}
	if err != nil {
		return "", fmt.Errorf("%w (downloading it failed: %w)", missing, err)
	}
	return bin, nil
}

func fetch(ctx context.Context, dir folder, major int, provider embedded.DownloadProvider) (string, error) {
	if major == 0 {
		major = newestMajor
	}
	provider.CacheDir = filepath.Join(string(dir), "programs")
	asRoot := os.Geteuid() == 0
	if asRoot {
		provider.CacheDir = rootCache
	}
	if _, err := os.Stat(provider.CacheDir); err != nil && provider.Offline {
		return "", err
	}
	request := embedded.BinaryRequest{Version: downloads[major], GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	installation, err := provider.Acquire(ctx, request)
	if err != nil {
		return "", err
	}
	if asRoot {
		err = errors.Join(os.Chmod(provider.CacheDir, 0o755), os.Chmod(filepath.Dir(installation.Dir), 0o755))
	}
	return filepath.Join(installation.Dir, "bin"), errors.Join(err, installation.Release())
}

// rootCache holds root's download where the server's account can run it.
var rootCache = "/var/cache/slotwise"

func checkChosen(bin string, as account, major int) (string, error) {
	bin, err := filepath.Abs(bin)
	if err != nil {
		return "", err
	}
	found, err := programMajor(bin, as)
	if err != nil {
		return "", fmt.Errorf("setting postgres_bin: %w", err)
	}
	if !suits(found, major) {
		return "", fmt.Errorf("setting postgres_bin: %s holds PostgreSQL %d, but this database needs %s",
			bin, found, describe(major))
	}
	return bin, nil
}

// candidates yields folders that may hold the programs, the user's own choices first.
func candidates(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		path, _ := exec.LookPath("postgres")
		if path, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && !yield(filepath.Dir(path)) {
			return
		}
		out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output()
		if err == nil && !yield(strings.TrimSpace(string(out))) {
			return
		}
		for _, pattern := range usualFolders {
			matches, _ := filepath.Glob(pattern)
			for _, bin := range slices.Backward(matches) {
				if !yield(bin) {
					return
				}
			}
		}
	}
}

// isUsualFolder reports whether a folder holds a server and is named for the version. To ask the server takes 10 ms.
func isUsualFolder(bin string, major int) bool {
	_, err := os.Stat(filepath.Join(bin, "postgres"))
	return err == nil && slices.ContainsFunc(usualFolders, func(pattern string) bool {
		return bin == strings.Replace(pattern, "*", strconv.Itoa(major), 1)
	})
}

// programMajor asks as the server's account, which may be unable to run what root can.
func programMajor(bin string, as account) (int, error) {
	if _, err := os.Stat(filepath.Join(bin, "initdb")); err != nil {
		return 0, err
	}
	out, err := as.command(filepath.Join(bin, "postgres"), "--version").CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%w %s", err, strings.TrimSpace(string(out)))
	}
	var major int
	_, err = fmt.Sscanf(string(out), "postgres (PostgreSQL) %d", &major)
	return major, err
}

// dataMajor returns the version that wrote the data, or 0 if there is none yet.
func dataMajor(dir folder) (int, error) {
	text, err := os.ReadFile(filepath.Join(dir.data(), "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

func suits(found, wanted int) bool { return found == wanted || wanted == 0 && found >= oldestMajor }

func describe(major int) string {
	if major == 0 {
		return fmt.Sprintf("PostgreSQL %d or later", oldestMajor)
	}
	return fmt.Sprintf("PostgreSQL %d", major)
}

func installCommand(major int) string {
	_, noDnf := exec.LookPath("dnf")
	switch {
	case runtime.GOOS == "darwin" && major == 0:
		return fmt.Sprintf("brew install postgresql@%d", newestMajor)
	case runtime.GOOS == "darwin":
		return fmt.Sprintf("brew install postgresql@%d", major)
	case noDnf == nil && major == 0:
		return "sudo dnf install postgresql-server"
	case noDnf == nil:
		return fmt.Sprintf("sudo dnf install postgresql%d-server", major)
	case major == 0:
		return "sudo apt install postgresql"
	default:
		return fmt.Sprintf("sudo apt install postgresql-%d", major)
	}
}
