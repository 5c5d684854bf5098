package natsserver

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"slotwise/internal/filelock"
	"slotwise/internal/files"
)

const standbyInterval = 200 * time.Millisecond

// identity outlives the server, so that a copied join file stays good across restarts.
type identity struct {
	Token       string             `json:"token"`
	Certificate []byte             `json:"certificate"`
	Key         ed25519.PrivateKey `json:"key"`
}

// Listen runs a server on a TCP address, with TLS and a token that it keeps in dir, and writes the
// join file that lets workers in. While another process serves from dir, it waits to take over.
func Listen(ctx context.Context, dir, address, joinFile string, log *slog.Logger) (*Server, error) {
	host, portText, err := net.SplitHostPort(address)
	port, errPort := strconv.ParseUint(portText, 10, 16)
	if err != nil || errPort != nil {
		return nil, fmt.Errorf("cannot listen on %q: expected HOST:PORT, or :PORT for every interface", address)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	turn, err := awaitTurn(ctx, filepath.Join(dir, "listen.lock"), log)
	if err != nil {
		return nil, err
	}
	id, err := loadIdentity(filepath.Join(dir, "identity.json"))
	if err != nil {
		return nil, errors.Join(err, turn.Close())
	}

	opts := &server.Options{
		Host: host, Port: int(port), Authorization: id.Token, TLSHandshakeFirst: true,
		TLSTimeout: handshakeTimeout.Seconds(), AuthTimeout: handshakeTimeout.Seconds(),
		TLSConfig: &tls.Config{
			MinVersion:   tls.VersionTLS13,
			Certificates: []tls.Certificate{{Certificate: [][]byte{id.Certificate}, PrivateKey: id.Key}},
		},
	}
	if port == 0 {
		opts.Port = server.RANDOM_PORT
	}
	s, err := start(opts)
	if err != nil {
		return nil, errors.Join(err, turn.Close())
	}
	s.token, s.turn = id.Token, turn
	if err := s.writeJoinFile(joinFile, host, id); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func awaitTurn(ctx context.Context, path string, log *slog.Logger) (*os.File, error) {
	for first := true; ; first = false {
		if lock, err := filelock.Try(path, filelock.Exclusive); lock != nil || err != nil {
			return lock, err
		}
		if first {
			log.Info("another coordinator serves from this home; standing by")
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(standbyInterval):
		}
	}
}

func loadIdentity(path string) (id identity, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return createIdentity(path)
	}
	if err != nil {
		return id, err
	}
	if json.Unmarshal(text, &id) != nil || id.Token == "" || len(id.Key) != ed25519.PrivateKeySize {
		return id, files.Errorf(path, 0, "the file is damaged; delete it, and give the workers the new join file")
	}
	return id, nil
}

func createIdentity(path string) (identity, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return identity{}, err
	}
	// Workers trust this one certificate, so it need not expire, and no clock can be too far behind for it.
	template := &x509.Certificate{
		DNSNames: []string{serverName}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	template.Subject.CommonName = serverName
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return identity{}, err
	}
	id := identity{Token: rand.Text(), Certificate: certificate, Key: private}
	return id, writePrivate(path, id)
}

func (s *Server) writeJoinFile(path, host string, id identity) (err error) {
	if host == "" || net.ParseIP(host).IsUnspecified() {
		if host, err = os.Hostname(); err != nil {
			return err
		}
	}
	_, port, err := net.SplitHostPort(s.server.Addr().String())
	if err != nil {
		return err
	}
	return writePrivate(path,
		invitation{Address: net.JoinHostPort(host, port), Token: id.Token, Certificate: id.Certificate})
}

func writePrivate(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	// The new file would keep the permissions of the one it replaces.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return files.WriteAtomic(path, append(text, '\n'), 0o600)
}
