package guides_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/outboxgen/outboxgen/internal/pgtest"
)

// oldWrite is the old release's transaction.
const oldWrite = `WITH changed AS (UPDATE orders SET status = $2 WHERE id = $1 RETURNING *)
	INSERT INTO old_outbox (order_id, type, payload)
	SELECT id, 'order.status_changed', jsonb_build_object('order_id', id, 'status', status) FROM changed`

func TestAHandMadeOutboxIsTakenOverInOrderThroughARollingDeployAndACrash(t *testing.T) {
	r := follow(t, "handmade")
	r.newModule("shop", "handmade")
	r.shell("shop", "outboxgen generate")
	r.build("shop")
	dsn := pgtest.NewDSN(t)
	db, warehouse := pgtest.Connect(t, dsn), pgtest.NewPool(t)
	r.exec(warehouse, `CREATE TABLE received (n serial, id text PRIMARY KEY, payload jsonb)`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err == nil {
			_, err = warehouse.Exec(req.Context(), `INSERT INTO received (id, payload) VALUES ($1, $2) ON CONFLICT DO NOTHING`, req.Header.Get("X-Event-Id"), body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	// As behind a pooler, pgx cannot ask the server for the types of parameters.
	env := []string{"DATABASE_URL=" + dsn + "&default_query_exec_mode=exec", "WAREHOUSE_URL=" + server.URL}
	sql := func(name string) string { return r.shell("shop", "cat sql/"+name+".sql") }

	// Row 1 was sent. So was row 2, but the old relay died before it could say so.
	r.exec(db, sql("before")+`INSERT INTO orders SELECT generate_series(1, 3), ''`)
	for _, status := range []string{"a", "b", "c"} {
		r.exec(db, oldWrite, 1, status)
	}
	r.exec(db, `UPDATE old_outbox SET sent_at = now() WHERE id = 1`)
	r.exec(warehouse, `INSERT INTO received (id, payload) VALUES ('2', '{"order_id": 1, "status": "b"}')`)
	r.exec(db, sql("fence"))
	if _, err := db.Exec(t.Context(), `SELECT * FROM old_outbox WHERE sent_at IS NULL`); err == nil {
		t.Fatal("the old relay can still read")
	}

	// The releases take turns at order 1, before any sweep.
	must(t, r.start(env, "shop", "1", "d").Wait())
	r.exec(db, oldWrite, 1, "e")
	must(t, r.start(env, "shop", "1", "f").Wait())

	// A sweep is killed after it has emitted row 5, while a trigger holds it up at row 6.
	r.exec(db, oldWrite, 2, "a")
	r.exec(db, oldWrite, 2, "b")
	r.exec(db, `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN LOCK orders IN SHARE MODE; RETURN NEW; END';
		CREATE TRIGGER stall BEFORE UPDATE ON old_outbox FOR EACH ROW WHEN (NEW.id = 6) EXECUTE FUNCTION stall()`)
	blocker, err := db.Begin(t.Context())
	must(t, err)
	defer blocker.Rollback(t.Context())
	_, err = blocker.Exec(t.Context(), `LOCK orders IN ROW EXCLUSIVE MODE`)
	must(t, err)
	shop := r.start(env, "shop")
	r.await(shop, db, `SELECT count(*)::text FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE NOT granted AND datname = current_database() AND relation = 'orders'::regclass`, "1")
	shop.Stop(syscall.SIGKILL)
	must(t, blocker.Rollback(t.Context()))
	r.exec(db, `DROP TRIGGER stall ON old_outbox; UPDATE outbox_cursors SET lease_until = now()`)

	// Row 7 has a field that the YAML file lacks. It holds its own order, and the table.
	r.exec(db, oldWrite, 3, "a")
	r.exec(db, `UPDATE old_outbox SET payload = payload || '{"note": "fragile"}' WHERE id = 7`)
	shop = r.start(env, "shop")
	must(t, r.start(env, "shop", "2", "c").Wait())
	r.exec(db, oldWrite, 2, "d")
	if err := r.start(env, "shop", "3", "b").Wait(); err == nil || !strings.Contains(err.Error(), "row 7: the payload would change") {
		t.Errorf("overtaking row 7 gave %v", err)
	}
	const received = `SELECT string_agg(concat(payload->>'order_id', payload->>'status', ':', CASE WHEN length(id) < 36 THEN id ELSE 'new' END),
		' ' ORDER BY payload->'order_id', n) FROM received`
	const want = "1b:2 1c:3 1d:new 1e:4 1f:new 2a:5 2b:6 2c:new 2d:8"
	r.await(shop, warehouse, received, want)
	if _, err := db.Exec(t.Context(), sql("drop")); err == nil {
		t.Fatal("the old table was dropped with a row unsent")
	}

	r.exec(db, `UPDATE old_outbox SET payload = payload - 'note' WHERE id = 7`)
	r.await(shop, warehouse, received, want+" 3a:7")
	r.await(shop, db, `SELECT count(*)::text FROM outbox_events`, "10") // none was moved twice
	shop.Stop(syscall.SIGTERM)
	r.exec(db, sql("drop"))
}
