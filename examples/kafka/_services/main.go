// Services runs one of three services, each of which has a database of its own.
//
//	services shop|billing|shipping
//
// It reads DATABASE_URL, and KAFKA_BROKERS with commas between.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/examples/kafka/_services/outbox"
)

type service struct {
	tables string
	// run returns when ctx ends, once it has finished what is in flight.
	run func(ctx context.Context, pool *pgxpool.Pool) error
}

var services = map[string]service{
	"shop":     {shopTables, runShop},
	"billing":  {billingTables, runBilling},
	"shipping": {shippingTables, runShipping},
}

func main() {
	if len(os.Args) != 2 || services[os.Args[1]].run == nil {
		log.Fatal("usage: services shop|billing|shipping")
	}
	if err := serve(services[os.Args[1]]); err != nil {
		log.Fatal(err)
	}
}

func serve(s service) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := outbox.Migrate(ctx, pool); err != nil {
		return err
	}
	if _, err := pool.Exec(ctx, s.tables); err != nil {
		return err
	}
	return s.run(ctx, pool)
}
