package pgserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A job that Slurm has requeued takes the folder from its own earlier run, whose node has failed.
// That node may only be cut off or frozen, so its server is shut out twice over:
//
//  1. If its keeper runs and reaches the disk, it finds its claim gone and kills the server.
//     The new host waits long enough for that.
//  2. The new server starts on a copy of the data. Whatever the old one writes later, on waking or
//     from its host's cache, goes to files that have been deleted.

// evictionWait is claimInterval with a wide margin: NFS may cache a folder's entries for a minute.
var evictionWait = time.Minute + 5*claimInterval

// supersedes reports whether Slurm has ended the run that made the old claim, and started this one in its place.
func (c claim) supersedes(old claim) bool {
	return c.Job != "" && c.Job == old.Job && c.Restarts > old.Restarts
}

// evict removes another host's claim. The data is set aside first, so whoever claims next must inherit it.
func evict(dir folder) error {
	// The rename fails, and so loses nothing, if an earlier eviction's files are still there.
	err := os.Rename(dir.data(), filepath.Join(dir.server(), evictedData))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Remove(dir.claim())
}

// inherit makes the data folder from an evicted server's, if there is one.
func (p plan) inherit(ctx context.Context, lock *os.File, notices io.Writer) error {
	evicted := filepath.Join(p.Dir.server(), evictedData)
	if _, err := os.Stat(evicted); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, err := os.Stat(p.Dir.data()); err != nil {
		if notices != nil {
			fmt.Fprintf(notices, "Taking the database over from this job's earlier node: "+
				"waiting %v for its server to stop, then copying the data.\n", evictionWait)
		}
		select {
		case <-time.After(evictionWait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if p.lost() {
			return errEvicted
		}
		evicted := filepath.Join(p.serverPath(), evictedData)
		if err := p.makeData(lock, "/bin/sh", "-c", `cp -Rp "$0" "$1" && sync`, evicted); err != nil {
			return err
		}
	}
	return os.RemoveAll(evicted)
}
