package webhook_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/webhook"
)

// A pipeListener accepts one connection in memory, so that a test can run on synctest's clock.
type pipeListener struct {
	conns chan net.Conn
	close func()
}

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error { l.close(); return nil }
func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// exchange writes request to server, and returns the answer's status and how long it took.
func exchange(t *testing.T, server *http.Server, request string) (status int, took time.Duration) {
	t.Helper()
	ours, theirs := net.Pipe()
	defer ours.Close()
	conns := make(chan net.Conn, 1)
	conns <- theirs
	go func() { _ = server.Serve(pipeListener{conns, sync.OnceFunc(func() { close(conns) })}) }()
	defer server.Close()

	began := time.Now()
	_ = ours.SetDeadline(began.Add(time.Hour))
	fmt.Fprint(ours, request)
	resp, err := http.ReadResponse(bufio.NewReader(ours), nil)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, time.Since(began)
}

func TestABodyThatStallsIsGivenUp(t *testing.T) {
	const stalled = "POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: 100\r\n\r\n{"
	unsigned := webhook.HandlerConfig{AllowUnsigned: true}
	for name, c := range map[string]struct {
		cfg         webhook.HandlerConfig
		readTimeout time.Duration
		status      int
		after       time.Duration
	}{
		"by default":                  {unsigned, 0, 408, time.Minute},
		"from a stranger":             {webhook.HandlerConfig{Secrets: []string{secret}}, 0, 401, time.Minute},
		"sooner if the server says":   {unsigned, time.Second, 408, time.Second},
		"later if the server says so": {unsigned, 5 * time.Minute, 408, 5 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &http.Server{Handler: newHandler(t, make(collected), c.cfg), ReadTimeout: c.readTimeout}
				if status, took := exchange(t, server, stalled); status != c.status || took != c.after {
					t.Errorf("got %d after %v, want %d after %v", status, took, c.status, c.after)
				}
				time.Sleep(time.Second) // net/http lingers before it closes a connection
			})
		})
	}
}

func TestTheBodysDeadlineDoesNotEndASlowHandler(t *testing.T) {
	const head = "POST / HTTP/1.1\r\nHost: shop\r\nCe-Specversion: 1.0\r\nCe-Id: 1\r\nCe-Source: shop\r\nCe-Type: created\r\n"
	slow := outbox.SinkFunc(func(ctx context.Context, _ outbox.Message) error {
		time.Sleep(10 * time.Minute)
		return ctx.Err()
	})
	for _, body := range []string{"", "{}"} {
		synctest.Test(t, func(t *testing.T) {
			server := &http.Server{Handler: newHandler(t, slow, webhook.HandlerConfig{AllowUnsigned: true})}
			if status, _ := exchange(t, server, fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", head, len(body), body)); status != http.StatusNoContent {
				t.Errorf("got %d for the body %q", status, body)
			}
		})
	}
}
