package natsserver

import (
	"os"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

func TestARunningServerHasNoFilesForASIGKILLToLeave(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	server, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	conn, err := server.Connect()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	js, _ := jetstream.New(conn)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "s", Storage: jetstream.MemoryStorage})
	if err == nil {
		_, err = stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "c"})
	}
	if left, _ := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("%v, and it keeps %v", err, left)
	}
}
