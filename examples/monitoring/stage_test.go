package monitoring

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var generateShop = sync.OnceValue(func() error {
	for _, dir := range []string{"_shop", "_shop/kiosk"} {
		if out, err := exec.Command("go", "run", "../../cmd/outboxgen", "generate", "-f", dir+"/outbox.yaml").CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
	}
	return nil
})

func needShop(t *testing.T) {
	testserver.Check(t, generateShop())
	doctest.DependOn(t, "_shop")
	doctest.DependOnGenerator(t)
}

// A stage is the shop and all that surrounds it, on loopback ports.
type stage struct {
	*testing.T
	sandbox       *testserver.Sandbox
	dsn, shopAddr string
	shop          *testserver.Process

	mu        sync.Mutex
	refused   string           // the id that the ERP refuses
	accepted  []string         // by the ERP, in order
	incidents map[string]*page // by PagerDuty's dedup key
}

// A page is a request to version 2 of PagerDuty's Events API.
type page struct {
	RoutingKey string `json:"routing_key"`
	DedupKey   string `json:"dedup_key"`
	Action     string `json:"event_action"`
	Payload    struct {
		Summary, Source, Severity string
		Details                   map[string]string `json:"custom_details"`
	}
}

const routingKey = "not-a-real-key"

func newStage(t *testing.T) *stage {
	prometheus, alertmanager := testserver.Require(t, "prometheus"), testserver.Require(t, "prometheus-alertmanager")
	sandbox, err := testserver.NewSandbox("night")
	testserver.Check(t, err)
	s := &stage{T: t, sandbox: sandbox, dsn: pgtest.NewDSN(t), incidents: make(map[string]*page)}
	erp, pagerDuty := httptest.NewServer(http.HandlerFunc(s.erp)), httptest.NewServer(http.HandlerFunc(s.pagerDuty))
	t.Cleanup(erp.Close)
	t.Cleanup(pagerDuty.Close)
	t.Cleanup(func() { s.check(sandbox.Close()) })
	s.shopAddr = s.freeAddr()

	// The files are as shipped, but for the stand-in's address and shorter waits.
	s.check(sandbox.WriteFile("key", routingKey))
	s.install("alertmanager.yml", "https://events.pagerduty.com/v2/enqueue", pagerDuty.URL, "/etc/prometheus/pagerduty-key", sandbox.Path("key"),
		"group_wait: 10s", "group_wait: 0s", "group_interval: 1m", "group_interval: 200ms")
	s.install("alerts.yml", "keep_firing_for: 1m", "keep_firing_for: 0s", " for: 15s", " for: 0s", " for: 1m", " for: 1s")
	alertmanagerAddr := s.freeAddr()
	s.check(sandbox.WriteFile("prometheus.yml", fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 250ms}
rule_files: [alerts.yml]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
scrape_configs: [{job_name: shop, static_configs: [{targets: [%q]}]}]
`, alertmanagerAddr, s.shopAddr)))
	s.start(sandbox.Command(alertmanager, "--config.file=alertmanager.yml", "--storage.path=alertmanager",
		"--web.listen-address="+alertmanagerAddr, "--cluster.listen-address="))
	s.start(sandbox.Command(prometheus, "--config.file=prometheus.yml", "--storage.tsdb.path=prometheus",
		"--web.listen-address="+s.freeAddr(), "--rules.alert.resend-delay=1s"))

	needShop(t)
	doctest.Shell(t, "_shop", `go build -buildvcs=false -o "$OUT"`, "OUT="+sandbox.Path("outboxctl"))
	s.outboxctl("migrate", 0)
	shop := s.command()
	shop.Env = append(shop.Env, "ADDR="+s.shopAddr, "ERP_URL="+erp.URL, "CRM_URL="+erp.URL,
		"WEBHOOK_SECRET=whsec_"+base64.StdEncoding.EncodeToString([]byte("a secret of thirty-two bytes ...")))
	s.shop = s.start(shop)
	s.await(func() error { _, err := s.call(http.MethodGet, "/metrics"); return err })
	return s
}

func (s *stage) check(err error) {
	s.Helper()
	testserver.Check(s, err)
}

func (s *stage) freeAddr() string {
	port, err := testserver.FreePort()
	s.check(err)
	return testserver.Addr(port)
}

// install copies a file into the sandbox with replacements, each of which must apply.
func (s *stage) install(name string, pairs ...string) {
	text := doctest.Read(s, "examples/monitoring/"+name)
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			s.Fatalf("%s lacks %q", name, pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	s.check(s.sandbox.WriteFile(name, text))
}

func (s *stage) start(cmd *exec.Cmd) *testserver.Process {
	process, err := s.sandbox.Start(cmd, syscall.SIGKILL)
	s.check(err)
	s.Cleanup(func() {
		if s.Failed() {
			s.Log(process.Log())
		}
	})
	return process
}

func (s *stage) command(args ...string) *exec.Cmd {
	cmd := s.sandbox.Command(s.sandbox.Path("outboxctl"), args...)
	cmd.Env = append(cmd.Env, "DATABASE_URL="+s.dsn)
	return cmd
}

func (s *stage) run(line string) (output string, code int) {
	cmd := s.command(strings.Fields(line)...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (s *stage) outboxctl(line string, wantCode int, wants ...string) {
	s.Helper()
	if output, code := s.run(line); code != wantCode || lacks(output, wants...) != nil {
		s.Fatalf("outboxctl %s: exit code %d, and output:\n%s\nwant %d and %q", line, code, output, wantCode, wants)
	}
}

func lacks(text string, wants ...string) error {
	for _, want := range wants {
		if !strings.Contains(text, want) {
			return fmt.Errorf("%q is not in:\n%s", want, text)
		}
	}
	return nil
}

func (s *stage) call(method, path string) (string, error) {
	request, err := http.NewRequestWithContext(s.Context(), method, "http://"+s.shopAddr+path, nil)
	s.check(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.New(string(body))
	}
	return string(body), err
}

func (s *stage) await(probe func() error) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), testserver.Patience)
	defer cancel()
	for err := probe(); err != nil; err = probe() {
		select {
		case <-ctx.Done():
			s.Fatal("gave up waiting: ", err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *stage) locked(use func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use()
}

func (s *stage) erp(w http.ResponseWriter, r *http.Request) {
	s.locked(func() {
		if id := r.Header.Get("Idempotency-Key"); id == s.refused {
			http.Error(w, "no such customer", http.StatusUnprocessableEntity)
		} else {
			s.accepted = append(s.accepted, id)
		}
	})
}

func (s *stage) pagerDuty(w http.ResponseWriter, r *http.Request) {
	var p page
	err := json.NewDecoder(r.Body).Decode(&p)
	s.locked(func() {
		switch {
		case err != nil || p.RoutingKey != routingKey || p.DedupKey == "":
			s.Errorf("PagerDuty would refuse %+v: %v", p, err)
		case p.Action == "resolve":
			delete(s.incidents, p.DedupKey)
		case p.Action != "trigger" || p.Payload.Summary == "" || p.Payload.Source == "" || p.Payload.Severity != "critical":
			s.Errorf("PagerDuty would refuse %+v", p)
		case strings.Contains(p.Payload.Summary, "for crm") || strings.Contains(p.Payload.Summary, "crm has"):
			s.Errorf("crm is up to date, but paged: %s", p.Payload.Summary)
		default:
			s.incidents[p.DedupKey] = &p
		}
	})
	w.WriteHeader(http.StatusAccepted)
}
