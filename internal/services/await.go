package services

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/nats-io/nats.go"
)

const retryInterval = 250 * time.Millisecond

// ErrNoJoinFile is waited out too, since the coordinator writes one as it starts.
var ErrNoJoinFile = errors.New("there is no join file")

// Await calls connect until the service is up or patience runs out, since a cluster's
// processes start in any order. A refusal, such as a wrong password, ends it at once.
func Await(ctx context.Context, patience time.Duration, log *slog.Logger, connect func() error) error {
	deadline := time.Now().Add(patience)
	for first := true; ; first = false {
		err := connect()
		if !IsOutage(err) || time.Now().After(deadline) {
			return err
		}
		if first {
			log.Warn("waiting for a service", "for", patience.String(), "error", err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryInterval):
		}
	}
}

// IsOutage reports whether an error says that a service is down or out of reach, as against refusing.
func IsOutage(err error) bool {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Class 57 is a server that starts or stops, and 53 one out of connections or disk.
		return strings.HasPrefix(answer.Code, "57") || strings.HasPrefix(answer.Code, "53")
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "remote error" // which is a TLS alert
	}
	_, unresolved := errors.AsType[*net.DNSError](err)
	return unresolved || errors.Is(err, ErrNoJoinFile) || errors.Is(err, nats.ErrNoServers) ||
		errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err)
}
