package services

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const httpTimeout = 10 * time.Second

// Subject is a process as its monitor sees it.
type Subject struct {
	Healthy func() error
	Metrics func() []Metric
}

// Metric is one reading. By Prometheus's convention, a name that ends in _total is a counter's.
type Metric struct {
	Name, Help string
	Value      float64
}

// Monitor serves /healthz, /readyz and /metrics on an address until stop is called.
// With no address it serves nothing.
func Monitor(address string, subject Subject) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", monitorAddress(address))
	if err != nil {
		return nil, fmt.Errorf("setting http: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(subject.collect))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "alive") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := subject.Healthy(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	server := &http.Server{Handler: mux, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout}
	go func() { _ = server.Serve(listener) }() // it ends only when closed
	return func() { _ = server.Close() }, nil
}

func (s Subject) collect(out chan<- prometheus.Metric) {
	ready := Metric{"ready", "1 while /readyz succeeds.", 0}
	if s.Healthy() == nil {
		ready.Value = 1
	}
	for _, metric := range append(s.Metrics(), ready) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(metric.Name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("slotwise_"+metric.Name, metric.Help, nil, nil),
			kind, metric.Value)
	}
}

// Probe asks the monitor at an address whether its process is ready, and returns the reason if not.
func Probe(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+monitorAddress(address)+"/readyz", nil)
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: httpTimeout} // through no proxy
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
	return fmt.Errorf("not ready: %s", strings.TrimSpace(string(reason)))
}

// monitorAddress takes PORT and :PORT to mean loopback: the endpoints ask for no password.
func monitorAddress(address string) string {
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}
