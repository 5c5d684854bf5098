package natsserver

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

var quiet = slog.New(slog.DiscardHandler)

func listen(t *testing.T, dir, joinFile string) *Server {
	t.Helper()
	s, err := Listen(t.Context(), dir, "127.0.0.1:0", joinFile, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func join(path string, extra ...nats.Option) (*nats.Conn, error) {
	url, opts, err := Join(path)
	if err != nil {
		return nil, err
	}
	return nats.Connect(url, append(opts, extra...)...)
}

func TestStartListensNowhere(t *testing.T) {
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if address := s.server.Addr(); address != nil {
		t.Errorf("it listens on %v", address)
	}
}

func TestOnlyTheJoinFileAdmits(t *testing.T) {
	dir := t.TempDir()
	joinFile := filepath.Join(dir, "join.json")
	if err := os.WriteFile(joinFile, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	s := listen(t, dir, joinFile)
	if info, err := os.Stat(joinFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the join file: %v, %v", info, err)
	}
	for name, connect := range map[string]func() (*nats.Conn, error){
		"the coordinator": func() (*nats.Conn, error) { return s.Connect() },
		"a worker":        func() (*nats.Conn, error) { return join(joinFile) },
	} {
		conn, err := connect()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		conn.Close()
	}
	if _, err := join(joinFile, nats.Token("guess")); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a wrong token gave %v", err)
	}

	otherFile := filepath.Join(t.TempDir(), "join.json")
	listen(t, filepath.Dir(otherFile), otherFile)
	if _, err := join(otherFile, nats.SetCustomDialer(&follower{path: joinFile})); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("a server with another certificate gave %v", err)
	}
	if _, err := Listen(t.Context(), t.TempDir(), s.server.Addr().String(), otherFile, quiet); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a port in use gave %v", err)
	}
}

func TestWorkersFollowTheStandby(t *testing.T) {
	dir := t.TempDir()
	joinFile := filepath.Join(dir, "join.json")
	first := listen(t, dir, joinFile)
	back := make(chan struct{})
	conn, err := join(joinFile, nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond), nats.ReconnectJitter(0, 0),
		nats.ReconnectHandler(func(*nats.Conn) { close(back) }))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := Listen(brief, dir, "127.0.0.1:0", joinFile, quiet); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second server beside the first gave %v", err)
	}
	first.Close()
	listen(t, dir, joinFile)
	select {
	case <-back:
	case <-time.After(time.Minute):
		t.Error("the worker did not come back")
	}
}

func FuzzJoin(f *testing.F) {
	f.Add(`{"address": "node:4222", "token": "SECRET", "certificate": "AAAA"}`)
	f.Add(`{"token": SECRET}`)
	path := filepath.Join(f.TempDir(), "join.json")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := Join(path); err != nil && (!strings.HasPrefix(err.Error(), path) || strings.Contains(err.Error(), "SECRET")) {
			t.Error(err)
		}
	})
}
