package contracts_test

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

const secret = "whsec_bWFrZSB5b3VyIG93bjogb3BlbnNzbCByYW5k"

func TestMain(m *testing.M) { pgtest.Main(m) }

var must = testserver.Check

// start runs a service until ctx ends, and returns a way to read its next line.
func start(ctx context.Context, t *testing.T, dir string, env ...string) (next func() string) {
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "service"), "p-1")
	cmd.Env, cmd.Stderr = append(append(os.Environ(), "WEBHOOK_SECRET="+secret), env...), t.Output()
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it is killed
	lines := bufio.NewScanner(out)
	return func() string {
		lines.Scan()
		return lines.Text()
	}
}

// postBinary sends a signed event in CloudEvents binary mode.
func postBinary(t *testing.T, url, source, id, eventType, data string) int {
	signer, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	now := time.Now()
	signature, err := signer.Sign(id, now, []byte(data))
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(data))
	must(t, err)
	for name, value := range map[string]string{
		"Content-Type": "application/json", "ce-specversion": "1.0", "ce-id": id, "ce-source": source, "ce-type": eventType,
		"webhook-id": id, "webhook-timestamp": strconv.FormatInt(now.Unix(), 10), "webhook-signature": signature,
	} {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestABreakIsCaughtAndBothVersionsTakeEffectOnce(t *testing.T) {
	doctest.DependOn(t, ".")
	doctest.DependOnGenerator(t)
	dir := doctest.StableDir(t)
	told := doctest.Shell(t, doctest.Root(), `go build -o "$DIR/" ./cmd/outboxgen; PATH="$DIR:$PATH"`+"\n"+
		strings.ReplaceAll(doctest.Blocks(t, "examples/contracts/README.md", "sh")[0], "/tmp/story", `"$DIR/story"`),
		"DIR="+dir, "GIT_CONFIG_GLOBAL="+os.DevNull)
	for _, page := range []string{"docs/contracts.md", "docs/imports.md"} {
		for _, shown := range doctest.Blocks(t, page, "text") {
			if !strings.Contains(told, shown) {
				t.Errorf("%s shows\n%s\nbut the story printed\n%s", page, shown, told)
			}
		}
	}

	for _, service := range []string{"payments", "billing"} {
		module := filepath.Join(dir, "story", service)
		doctest.Require(t, module, "example.com/"+service)
		doctest.Shell(t, module, "go build -buildvcs=false -ldflags=-w -o service .")
	}
	ctx, cancel := context.WithTimeout(t.Context(), testserver.Patience)
	defer cancel()
	books := pgtest.NewDSN(t)
	billing := start(ctx, t, filepath.Join(dir, "story/billing"), "DATABASE_URL="+books)
	url := billing()
	start(ctx, t, filepath.Join(dir, "story/payments"), "DATABASE_URL="+pgtest.NewDSN(t), "BILLING_URL="+url)
	if first, second := billing(), billing(); second != "1 applied, 1 repeated, 0 unsubscribed" {
		t.Fatalf("billing printed %q and %q", first, second)
	}

	// The first version may come first, and the one source needs no BinarySource.
	for _, c := range []struct {
		source, eventType, amount string
		status                    int
	}{
		{"shop/payments", "payment_captured", "700", 204},
		{"shop/payments", "payment_captured_v2", `"7.00"`, 204},
		{"shop/other", "payment_captured", "700", 401},
	} {
		if got := postBinary(t, url, c.source, "id-2", c.eventType, `{"payment_id":"p-2","amount":`+c.amount+`}`); got != c.status {
			t.Errorf("%+v: got %d", c, got)
		}
	}
	conn, err := pgx.Connect(ctx, books)
	must(t, err)
	defer conn.Close(ctx)
	var booked string
	must(t, conn.QueryRow(ctx, "SELECT string_agg(payment_id || ' ' || amount::numeric(9, 2), ', ' ORDER BY payment_id) FROM ledger").Scan(&booked))
	if booked != "p-1 12.50, p-2 7.00" {
		t.Errorf("the ledger has %s", booked)
	}
}
