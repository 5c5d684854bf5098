package report

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// farewell bounds the wait for pages to fetch their last state. It is reached only if a browser has frozen one.
const farewell = 5 * time.Second

// watchers is the pages that are open. Each holds a WebSocket at /watch, on which it is told that the server is about
// to close. It fetches its last state, and then hangs up. Without that, a page would miss the end of a sweep, which is
// also the end of `slotwise run`. Event streams would do, but a browser allows only six of them.
type watchers struct {
	closing context.Context
	close   context.CancelFunc
	present sync.RWMutex // held for reading by each
}

func newWatchers() *watchers {
	w := &watchers{}
	w.closing, w.close = context.WithCancel(context.Background())
	return w
}

// beside serves /watch, and leaves the rest to pages.
func (w *watchers) beside(pages http.Handler) http.Handler {
	return http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/watch" {
			pages.ServeHTTP(response, r)
			return
		}
		w.present.RLock()
		defer w.present.RUnlock()
		conn, err := websocket.Accept(response, r, nil) // refuses other origins
		if err != nil {
			return
		}
		defer conn.CloseNow() //nolint:errcheck // the page has gone either way
		gone := conn.CloseRead(context.Background())
		select {
		case <-gone.Done():
		case <-w.closing.Done():
			ctx, cancel := context.WithTimeout(gone, farewell)
			defer cancel()
			_ = conn.Write(ctx, websocket.MessageText, []byte("closing")) // a failure ends ctx
			<-ctx.Done()
		}
	})
}

// dismiss returns when every page has its last state.
func (w *watchers) dismiss() {
	w.close()
	w.present.Lock()
	defer w.present.Unlock()
}
