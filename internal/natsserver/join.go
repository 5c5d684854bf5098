package natsserver

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net"
	"time"

	"github.com/nats-io/nats.go"

	"slotwise/internal/files"
)

const (
	// serverName is the name in the certificate, which stays the same wherever the coordinator runs.
	serverName = "slotwise"
	// handshakeTimeout is generous, as thousands of workers may come back at once.
	handshakeTimeout = 10 * time.Second
)

// invitation is the content of a join file.
type invitation struct {
	Address     string `json:"address"`
	Token       string `json:"token"`
	Certificate []byte `json:"certificate"`
}

// Join returns the URL and options that reach the server that wrote a join file.
func Join(path string) (url string, opts []nats.Option, err error) {
	invited, err := readInvitation(path)
	if err != nil {
		return "", nil, err
	}
	certificate, err := x509.ParseCertificate(invited.Certificate)
	if err != nil {
		return "", nil, notAJoinFile(path)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return "tls://" + serverName, []nats.Option{
		nats.Secure(&tls.Config{MinVersion: tls.VersionTLS13, RootCAs: trusted, ServerName: serverName}),
		nats.TLSHandshakeFirst(), nats.Token(invited.Token), nats.Timeout(handshakeTimeout),
		nats.SkipHostLookup(), nats.SetCustomDialer(&follower{path: path, address: invited.Address}),
	}, nil
}

func readInvitation(path string) (invited invitation, err error) {
	text, err := files.ReadText(path, 1<<20)
	if err != nil {
		return invited, err
	}
	if json.Unmarshal(text, &invited) != nil || invited.Address == "" || invited.Token == "" {
		return invited, notAJoinFile(path) // the decoder's error might quote the token
	}
	return invited, nil
}

func notAJoinFile(path string) error {
	return files.Errorf(path, 0, "not a join file; `slotwise coordinator --listen ADDR` writes one")
}

// follower dials the address that the join file has now, since a requeued coordinator comes back on another host.
type follower struct{ path, address string }

func (f *follower) Dial(network, _ string) (net.Conn, error) {
	if invited, err := readInvitation(f.path); err == nil {
		f.address = invited.Address
	}
	return net.DialTimeout(network, f.address, handshakeTimeout)
}
