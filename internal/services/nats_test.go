package services_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"slotwise/internal/services"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// selfSigned returns the files of a certificate that serves as authority, server and client.
func selfSigned(t *testing.T) (certificate, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "test"
	return writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})),
		writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

// issueCredentials returns a user's credentials file, and the configuration of a server that honours it.
func issueCredentials(t *testing.T) (file, config string) {
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	userClaims := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account))
	return writeFile(t, must(jwt.FormatUserConfig(userClaims, must(user.Seed())))),
		fmt.Sprintf("operator: %q\nresolver: MEMORY\nresolver_preload { %s: %q }\n",
			must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
			must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator)))
}

func TestNATSWithTLSAndCredentials(t *testing.T) {
	certificate, key := selfSigned(t)
	credentials, config := issueCredentials(t)
	config += fmt.Sprintf("listen: \"127.0.0.1:-1\"\ntls { cert_file: %[1]q, ca_file: %[1]q, key_file: %q, verify: true, timeout: 60 }\n", certificate, key)
	options := must(server.ProcessConfigFile(writeFile(t, []byte(config))))
	options.NoSigs = true
	s := must(server.NewServer(options))
	s.Start()
	defer s.Shutdown()
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}

	quiet := slog.New(slog.DiscardHandler)
	right := services.NATS{URL: s.ClientURL(), Credentials: credentials, CA: certificate, Certificate: certificate, Key: key}
	conn, err := right.Connect("test", quiet, func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := services.CheckJetStream(t.Context(), conn); err == nil {
		t.Error("the lack of JetStream went unnoticed")
	}

	for lacking, wrong := range map[string]services.NATS{
		"credentials":   {URL: right.URL, CA: certificate, Certificate: certificate, Key: key},
		"the authority": {URL: right.URL, Credentials: credentials, Certificate: certificate, Key: key},
		"a certificate": {URL: right.URL, Credentials: credentials, CA: certificate},
	} {
		if _, err := wrong.Connect("test", quiet, func(error) {}); err == nil {
			t.Errorf("connected without %s", lacking)
		}
	}
}
