package pgserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// claim exists from before a server starts until it has stopped cleanly.
type claim struct {
	Host   string `json:"host"`
	Boot   string `json:"boot"`   // Linux's boot ID, which containers with different host names share
	Dir    folder `json:"dir"`    // the claimed folder, as its claimant named it
	Socket string `json:"socket"` // the folder of the server's socket

	Job      string `json:"job,omitempty"`      // Slurm's cluster and job ID
	Restarts int    `json:"restarts,omitempty"` // how often Slurm had requeued that job
}

// claimedError refuses a folder that a server on another host may be writing. No time-out can
// tell a dead host from a suspended one, so only the user may override it, or Slurm: see takeover.go.
type claimedError struct{ host, path string }

func (e *claimedError) Error() string {
	return fmt.Sprintf("it is in use on host %q, and two servers would corrupt it; run this command there, or, "+
		"if slotwise no longer runs there, delete %s", e.host, e.path)
}

// thisHost is a variable so that a test can be several hosts.
var thisHost = func() claim {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	c := claim{Host: host, Boot: strings.TrimSpace(string(boot))}
	if job := os.Getenv("SLURM_JOB_ID"); job != "" {
		c.Job = os.Getenv("SLURM_CLUSTER_NAME") + "/" + job
		c.Restarts, _ = strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT")) // unset until the first
	}
	return c
}

func loadClaim(dir folder) (c claim, err error) {
	text, err := os.ReadFile(dir.claim())
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(text, &c); err != nil {
		return c, fmt.Errorf("%s: %w", dir.claim(), err)
	}
	return c, nil
}

// lost reports whether the claim has been removed or replaced. A disk that does not answer proves neither.
func (c claim) lost() bool {
	current, err := loadClaim(c.Dir)
	return errors.Is(err, fs.ErrNotExist) || err == nil && current != c
}

// stands reports whether the claim is known to be in place.
func (c claim) stands() bool {
	current, err := loadClaim(c.Dir)
	return err == nil && current == c
}

// readClaim returns the claim if this host made it, in which case file locks can be trusted.
func readClaim(dir folder) (claim, error) {
	c, err := loadClaim(dir)
	if err != nil {
		return c, err
	}
	if here := thisHost(); c.Host != here.Host && (c.Boot != here.Boot || c.Boot == "") {
		return c, &claimedError{host: c.Host, path: dir.claim()}
	}
	// A copy of the folder, or a container's view of it, must not touch the socket at the old path.
	if !sameFile(string(c.Dir), string(dir)) {
		c.Socket = dir.server()
	}
	return c, nil
}

// stake claims the folder for this host. The caller holds server.lock.
func (c claim) stake() error {
	dir := c.Dir
	stale, err := readClaim(dir)
	if err == nil {
		err = dropClaim(dir, stale.Socket)
	} else if c.supersedes(stale) {
		err = evict(dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	draft, err := os.CreateTemp(string(dir), "claim-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(c), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link fails if another host got there first, on NFS too.
	err = os.Link(draft.Name(), dir.claim())
	if errors.Is(err, fs.ErrExist) {
		if _, refusal := readClaim(dir); refusal != nil {
			return refusal
		}
	}
	return err
}

func dropClaim(dir folder, socket string) error {
	clearSocket(dir, socket)
	return os.Remove(dir.claim())
}
