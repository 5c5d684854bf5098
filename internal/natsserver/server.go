// Package natsserver runs the embedded queue: a NATS server with JetStream inside this process.
package natsserver

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"slotwise/internal/filelock"
)

const startPatience = time.Minute

// Server is a running NATS server.
type Server struct {
	server *server.Server
	token  string   // set by Listen
	turn   *os.File // set by Listen
}

// Start runs a server that only this process can reach.
func Start() (*Server, error) {
	return start(&server.Options{DontListen: true})
}

func start(opts *server.Options) (*Server, error) {
	scratch, err := os.MkdirTemp("", "slotwise-nats-")
	if err != nil {
		return nil, fmt.Errorf("embedded NATS: %w", err)
	}
	// JetStream needs a folder to start. Streams in memory never use it, so a SIGKILL need not leave it behind.
	defer os.RemoveAll(scratch)
	opts.JetStream = true
	opts.StoreDir = scratch
	opts.NoSigs = true
	s := &Server{}
	if s.server, err = server.NewServer(opts); err != nil {
		return nil, fmt.Errorf("embedded NATS: %w", err)
	}
	var log fatalLog
	s.server.SetLogger(&log, false, false)
	s.server.Start()
	if log.err == nil && !s.server.ReadyForConnections(startPatience) {
		log.err = errors.New("it did not start")
	}
	if log.err != nil {
		s.Close()
		return nil, fmt.Errorf("embedded NATS: %w", log.err)
	}
	return s, nil
}

// Connect opens a connection that uses no socket.
func (s *Server) Connect(opts ...nats.Option) (*nats.Conn, error) {
	own := []nats.Option{nats.InProcessServer(s.server), nats.Token(s.token), nats.Timeout(startPatience)}
	return nats.Connect("", append(own, opts...)...)
}

// Close stops the server.
func (s *Server) Close() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
	if s.turn != nil {
		filelock.Release(s.turn)
	}
}

// fatalLog keeps the reason for a failed start, which the server reports only to its logger.
type fatalLog struct{ err error }

func (l *fatalLog) Fatalf(format string, args ...any) { l.err = fmt.Errorf(format, args...) }
func (*fatalLog) Errorf(string, ...any)               {}
func (*fatalLog) Warnf(string, ...any)                {}
func (*fatalLog) Noticef(string, ...any)              {}
func (*fatalLog) Debugf(string, ...any)               {}
func (*fatalLog) Tracef(string, ...any)               {}
