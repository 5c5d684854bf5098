package services

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"slotwise/internal/natsserver"
)

// NATS says how to reach a cluster's queue.
type NATS struct {
	URL         string // several may be separated by commas; empty means JoinFile
	Token       string
	Credentials string // a .creds file
	CA          string
	Certificate string
	Key         string

	JoinFile string
}

const (
	reconnectWait = 200 * time.Millisecond
	// A connection that has gone silent is given up after missedPings × pingInterval.
	pingInterval = 5 * time.Second
	missedPings  = 3
)

// ErrRefused says that NATS has ended a connection for good, as when its credentials are revoked.
var ErrRefused = errors.New("NATS closed the connection")

// Connect returns a connection that outlasts any outage. It closes by itself
// only if the server refuses it for good, and then tells refused why.
func (n NATS) Connect(name string, log *slog.Logger, refused func(error)) (*nats.Conn, error) {
	address, opts, err := n.options()
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(address, append(opts,
		nats.Name(name), nats.MaxReconnects(-1),
		nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectWait, reconnectWait),
		nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(missedPings),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost NATS", "error", err) }),
		// Even the redacted URL would show a token.
		nats.ReconnectHandler(func(c *nats.Conn) { log.Info("NATS is back", "server", c.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("NATS reports an error", "error", err)
		}),
		nats.ClosedHandler(func(c *nats.Conn) { refused(fmt.Errorf("%w: %w", ErrRefused, c.LastError())) }),
	)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed { // its text would quote the password
		return nil, errors.New("setting nats_url: expected nats://HOST:PORT or tls://USER:PASSWORD@HOST:PORT, " +
			"with special characters in the password percent-encoded")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", err)
	}
	return conn, nil
}

func (n NATS) options() (address string, opts []nats.Option, err error) {
	if n.URL == "" {
		return natsserver.Join(n.JoinFile)
	}
	opts = []nats.Option{nats.Timeout(connectTimeout)}
	if n.Token != "" {
		opts = append(opts, nats.Token(n.Token))
	}
	if n.Credentials != "" {
		opts = append(opts, nats.UserCredentials(n.Credentials))
	}
	if n.CA != "" {
		opts = append(opts, nats.RootCAs(n.CA))
	}
	if n.Certificate != "" || n.Key != "" {
		opts = append(opts, nats.ClientCert(n.Certificate, n.Key))
	}
	return n.URL, opts, nil
}

// CheckJetStream fails if the server has no JetStream for this account, which no waiting would mend.
func CheckJetStream(ctx context.Context, conn *nats.Conn) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	_, err = js.AccountInfo(ctx)
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return fmt.Errorf("%w; start nats-server with --jetstream", err)
	}
	return nil
}
