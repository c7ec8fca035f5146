// Shop takes orders, relays them, and serves its metrics. Given arguments, it is its own outboxctl.
//
// It reads DATABASE_URL, ERP_URL, CRM_URL and WEBHOOK_SECRET. It asks nobody to log in, so it listens
// on loopback unless ADDR says otherwise.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/outboxgen/outboxgen/examples/monitoring"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/admin"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/events"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/outboxotel"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/webhook"
)

func main() {
	code, err := run()
	if err != nil {
		log.Print(err)
	}
	os.Exit(code)
}

func run() (code int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return 2, err
	}
	defer pool.Close()
	ops, err := outbox.NewAdmin(pool)
	if err != nil {
		return 2, err
	}
	if len(os.Args) > 1 {
		return admin.Main(ctx, ops, os.Args[1:]), nil
	}
	if err := serve(ctx, pool, ops); err != nil {
		return 1, err
	}
	return 0, nil
}

func serve(ctx context.Context, pool *pgxpool.Pool, ops *outbox.Admin) error {
	if err := monitoring.ServeMetrics(); err != nil {
		return err
	}
	stop, err := outboxotel.Instrument(ops, outboxotel.Options{})
	if err != nil {
		return err
	}
	defer stop()

	secrets := []string{os.Getenv("WEBHOOK_SECRET")}
	erp, erpErr := webhook.NewSink(webhook.SinkConfig{URL: os.Getenv("ERP_URL"), Secrets: secrets})
	crm, crmErr := webhook.NewSink(webhook.SinkConfig{URL: os.Getenv("CRM_URL"), Secrets: secrets})
	if err := errors.Join(erpErr, crmErr); err != nil {
		return err
	}
	relay, err := outbox.NewRelay(pool, outbox.Destinations{Erp: erp, Crm: crm}, outbox.RelayOptions{})
	if err != nil {
		return err
	}

	http.HandleFunc("POST /orders/{id}/{status}", func(w http.ResponseWriter, r *http.Request) {
		if err := changeOrder(r.Context(), pool, r.PathValue("id"), r.PathValue("status")); err != nil {
			slog.Error("changing an order", "error", err) // which is not for the client to read
			http.Error(w, "internal error", http.StatusInternalServerError)
		}
	})
	server := &http.Server{Addr: cmp.Or(os.Getenv("ADDR"), "127.0.0.1:8080"), ReadTimeout: time.Minute}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return relay.Run(ctx) })
	group.Go(func() error {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		return errors.Join(server.Shutdown(grace), server.Close())
	})
	return group.Wait()
}

func changeOrder(ctx context.Context, pool *pgxpool.Pool, id, status string) error {
	return outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		return outbox.EmitOrderChanged(ctx, tx, events.OrderChanged{OrderID: id, Status: status}, outbox.WithID(id+"-"+status))
	})
}
