package guides_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/kafkatest"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

func TestThreeRepositoriesMoveAnEventToV2OverKafka(t *testing.T) {
	testserver.Require(t, "npm")
	r := follow(t, "kafka")
	r.env = append(r.env, "GIT_CONFIG_GLOBAL="+filepath.Join(r.home, "gitconfig"), "GIT_ALLOW_PROTOCOL=file")
	r.shell(".", `git config --global url."$PWD/payments".insteadOf https://example.com/shop/payments.git
		git config --global user.name test; git config --global user.email test@example.com`)
	const commit = "git add -A; git commit -qm release\n"
	kafka := kafkatest.NewServer(t)
	must(t, kafkatest.CreateTopic(t.Context(), kafka.Brokers, "payments", 1))
	paymentsDSN, billingDSN, mailerDSN := pgtest.NewDSN(t), pgtest.NewDSN(t), pgtest.NewDSN(t)
	billingDB, mailerDB := pgtest.Connect(t, billingDSN), pgtest.Connect(t, mailerDSN)
	modules := doctest.Shell(t, "testdata/kafka/mailer", `cmp -s package-lock.json node_modules/installed.json ||
		{ npm ci --ignore-scripts --no-audit --no-fund >&2; cp package-lock.json node_modules/installed.json; }
		echo "$PWD/node_modules"`)
	on := func(dsn string) []string {
		return []string{"DATABASE_URL=" + dsn, "KAFKA_BROKERS=" + strings.Join(kafka.Brokers, ","), "NODE_PATH=" + modules}
	}
	order := strings.Repeat("A", 200) // compressible, so that the mailer meets Snappy
	const (
		bookings = `SELECT coalesce(string_agg(amount || currency, ' ' ORDER BY id), '') FROM bookings`
		mails    = `SELECT coalesce(string_agg(cents::text, ' ' ORDER BY id), '') FROM mails`
	)

	r.newModule("payments", "kafka/payments")
	r.shell("payments", "git init -qb main\n"+r.step(0)+commit)
	r.build("payments")
	payments := r.start(on(paymentsDSN), "payments", order, "100")

	r.write("mailer", "kafka/mailer")
	r.shell("mailer", "cp ../payments/payment_captured.schema.json .")
	r.exec(mailerDB, r.shell("mailer", "cat schema.sql"))
	mailer := r.start(on(mailerDSN), "node", filepath.Join(r.home, "mailer/mailer.js"))

	r.newModule("billing", "kafka/billing")
	r.shell("billing", `grep -E 'gorm.io/|jinzhu/' "$RECIPES/go.mod" | sed 's/^/require/' >>go.mod; cat "$RECIPES/go.sum" >>go.sum
		`+r.step(1), "RECIPES="+filepath.Join(doctest.Root(), "recipes"))
	r.build("billing")
	billing := r.start(on(billingDSN), "billing")
	r.await(billing, billingDB, bookings, "1.00")
	r.await(mailer, mailerDB, mails, "100")

	// Payments sends both versions, to consumers that know one.
	payments.Stop(syscall.SIGTERM)
	r.write("payments", "kafka/payments-v2")
	r.shell("payments", r.step(2)+commit)
	r.build("payments")
	payments = r.start(on(paymentsDSN), "payments", order, "200")
	r.await(billing, billingDB, bookings, "1.00 2.00")

	// Billing takes both, and payments sends everything again before its next event.
	billing.Stop(syscall.SIGTERM)
	payments.Stop(syscall.SIGTERM)
	r.write("billing", "kafka/billing-v2")
	r.shell("billing", r.step(3))
	r.build("billing")
	r.exec(pgtest.Connect(t, paymentsDSN), `UPDATE outbox_cursors SET witness_id = ''`)
	r.start(on(paymentsDSN), "payments", order, "300")
	r.await(r.start(on(billingDSN), "billing"), billingDB, bookings, "1.00 2.00 3.00EUR")
	r.await(mailer, mailerDB, mails, "100 200 300")
	mailer.Stop(syscall.SIGTERM)
	must(t, mailer.Wait())
	if records := kafka.Cluster.PartitionInfo("payments", 0).HighWatermark; records < 8 {
		t.Errorf("the topic has %d records, want five and at least three repeats", records)
	}
}
