package admin

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"net/http"
	"strings"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

// Operator is who a request comes from. The zero value is let in nowhere.
type Operator struct {
	// Name goes in the audit trail. Anyone who has one may read every payload.
	Name string
	// MayChange allows retries and discards.
	MayChange bool
}

// HandlerConfig says who may use the page of [Handler], and what it is called.
type HandlerConfig struct {
	// Authorize is required, and is asked about every request. To refuse, it returns
	// the zero Operator, which brings a 403, or it writes an answer of its own, such
	// as a redirect to a login page.
	Authorize func(http.ResponseWriter, *http.Request) Operator
	// Title tells this outbox from others. The default is "Outbox".
	Title string
}

type page struct {
	HandlerConfig
	ops      *outbox.Admin
	template *template.Template
	style    template.CSS
	policy   string
	origins  http.CrossOriginProtection
	lags     lagHistory
}

// Handler returns the operator's page. It ignores the request's path and links
// only by query, so it can be mounted anywhere. Until ctx ends, it calls
// [outbox.Admin.Status] twice a minute for the lag charts.
func Handler(ctx context.Context, ops *outbox.Admin, config HandlerConfig) (http.Handler, error) {
	if ops == nil {
		return nil, errors.New("admin: Handler needs an Admin")
	}
	p, err := newPage(ops, config)
	if err != nil {
		return nil, err
	}
	go p.lags.sample(ctx, ops.Status)
	return p, nil
}

func newPage(ops *outbox.Admin, config HandlerConfig) (*page, error) {
	if config.Authorize == nil {
		return nil, errors.New("admin: HandlerConfig.Authorize is required, since the page shows payloads and discards events")
	}
	style := strings.ReplaceAll(pageCSS, "\r\n", "\n") // as a browser does before it hashes
	hash := sha256.Sum256([]byte(style))
	parsed, err := template.New("page").Funcs(pageFuncs).Parse(pageHTML)
	return &page{
		HandlerConfig: config, ops: ops, template: parsed, style: template.CSS(style),
		policy: "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) +
			"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	}, err
}

func (p *page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if err := p.origins.Check(r); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, largestForm)
	watched := &watchedWriter{ResponseWriter: w}
	operator := p.Authorize(watched, r)
	switch {
	case watched.answered:
	case strings.TrimSpace(operator.Name) == "":
		http.Error(w, "You may not see this page.", http.StatusForbidden)
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		p.show(w, r, operator, nil)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", "GET, HEAD, POST")
		http.Error(w, "The page takes GET and POST.", http.StatusMethodNotAllowed)
	case !operator.MayChange:
		http.Error(w, "You may look, but not change anything.", http.StatusForbidden)
	default:
		p.change(w, r, operator)
	}
}

func (p *page) render(w http.ResponseWriter, code int, v *view) {
	var body bytes.Buffer
	v.Style = p.style
	if err := p.template.Execute(&body, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", p.policy)
	h.Set("X-Content-Type-Options", "nosniff")
	// Under no-referrer a form's Origin is null, and over plain HTTP the check has nothing else to go by.
	h.Set("Referrer-Policy", "same-origin")
	w.WriteHeader(code)
	_, _ = body.WriteTo(w) // the reader has left
}

// watchedWriter notices that Authorize has answered a request itself.
type watchedWriter struct {
	http.ResponseWriter
	answered bool
}

func (w *watchedWriter) WriteHeader(code int) {
	w.answered = true
	w.ResponseWriter.WriteHeader(code)
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.answered = true
	return w.ResponseWriter.Write(p)
}
