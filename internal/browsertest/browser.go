// Package browsertest drives a headless Chromium, by the DevTools protocol on a pipe.
package browsertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/internal/testserver"
)

// Browser is a Chromium with one tab. Its methods fail the test on an error.
type Browser struct {
	tb       testing.TB
	process  *testserver.Process
	commands *os.File
	pipe     *os.File
	replies  *bufio.Reader
	session  string
	calls    int
	loaded   bool

	// Requests has the URL of everything that the tab has fetched.
	Requests []string
	// Complaints has what the tab has logged about security, such as a breach of a page's policy.
	Complaints []string
}

type object = map[string]any

// Start starts a browser that ends with the test.
func Start(tb testing.TB) *Browser {
	tb.Helper()
	program := testserver.Require(tb, "chromium")
	sandbox := testserver.TempSandbox(tb, "chromium")
	cmd := sandbox.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+sandbox.Path("profile"),
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-extensions", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // as in a container, which seldom allows Chromium's own
	}
	in, commands, err := os.Pipe()
	testserver.Check(tb, err)
	replies, out, err := os.Pipe()
	testserver.Check(tb, err)
	tb.Cleanup(func() { _, _ = commands.Close(), replies.Close() })
	cmd.ExtraFiles = []*os.File{in, out}
	process, err := sandbox.Start(cmd, syscall.SIGKILL)
	_, _ = in.Close(), out.Close()
	testserver.Check(tb, err)

	b := &Browser{tb: tb, process: process, commands: commands, pipe: replies, replies: bufio.NewReader(replies)}
	tab := call[struct{ TargetID string }](b, "Target.createTarget", object{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](b, "Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Network", "Log"} {
		b.do(domain+".enable", object{})
	}
	return b
}

type message struct {
	ID     int
	Method string
	Result json.RawMessage
	Error  json.RawMessage
	Params struct {
		Request struct{ URL string }
		Entry   struct{ Source, Text string }
	}
}

func (b *Browser) next() (m message) {
	b.tb.Helper()
	testserver.Check(b.tb, b.pipe.SetReadDeadline(time.Now().Add(testserver.Patience)))
	text, err := b.replies.ReadBytes(0)
	if err != nil {
		b.tb.Fatalf("no word from Chromium: %v\n%s", err, b.process.Log())
	}
	testserver.Check(b.tb, json.Unmarshal(text[:len(text)-1], &m))
	switch {
	case m.Method == "Page.loadEventFired":
		b.loaded = true
	case m.Method == "Network.requestWillBeSent":
		b.Requests = append(b.Requests, m.Params.Request.URL)
	case m.Params.Entry.Source == "security":
		b.Complaints = append(b.Complaints, m.Params.Entry.Text)
	}
	return m
}

func call[R any](b *Browser, method string, params object) (result R) {
	b.tb.Helper()
	b.calls++
	command := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	testserver.Check(b.tb, err)
	_, err = b.commands.Write(append(text, 0))
	testserver.Check(b.tb, err)
	m := b.next()
	for m.ID != b.calls {
		m = b.next()
	}
	if m.Error != nil {
		b.tb.Fatalf("%s: %s", method, m.Error)
	}
	testserver.Check(b.tb, json.Unmarshal(m.Result, &result))
	return result
}

func (b *Browser) do(method string, params object) {
	b.tb.Helper()
	call[struct{}](b, method, params)
}

// Eval returns the value of a JavaScript expression, which a page's policy does not hinder.
func Eval[T any](b *Browser, expression string) T {
	b.tb.Helper()
	answer := call[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](b, "Runtime.evaluate", object{"expression": expression, "returnByValue": true})
	if answer.ExceptionDetails != nil {
		b.tb.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}

func (b *Browser) load(start func()) {
	b.tb.Helper()
	b.loaded = false
	for start(); !b.loaded; {
		b.next()
	}
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.tb.Helper()
	b.load(func() { b.do("Page.navigate", object{"url": url}) })
}

// Click clicks, with the mouse, the first element that fits a selector.
func (b *Browser) Click(selector string) {
	b.tb.Helper()
	at := Eval[[2]float64](b, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return [box.x + box.width/2, box.y + box.height/2];
	})(document.querySelector(%q))`, selector))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.do("Input.dispatchMouseEvent", object{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}

// Follow is Click for an element that leads to another page.
func (b *Browser) Follow(selector string) {
	b.tb.Helper()
	b.load(func() { b.Click(selector) })
}

// Type enters text in a field.
func (b *Browser) Type(selector, text string) {
	b.tb.Helper()
	b.Click(selector)
	b.do("Input.insertText", object{"text": text})
}

// Text returns the visible text of the elements that fit a selector, with white space collapsed.
func (b *Browser) Text(selector string) string {
	b.tb.Helper()
	return Eval[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join(" ").replace(/\s+/g, " ").trim()`, selector))
}

// Screen sets the size of the window, and its colour scheme: light or dark.
func (b *Browser) Screen(width, height int, scheme string) {
	b.tb.Helper()
	b.do("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
	b.do("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}

// Screenshot writes the window to a PNG file.
func (b *Browser) Screenshot(file string) {
	b.tb.Helper()
	testserver.Check(b.tb, os.WriteFile(file, call[struct{ Data []byte }](b, "Page.captureScreenshot", object{}).Data, 0o666))
}
