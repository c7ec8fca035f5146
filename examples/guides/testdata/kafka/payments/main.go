// Payments captures a payment, given as ORDER CENTS on its command line, and then relays to Kafka.
//
// It reads DATABASE_URL and KAFKA_BROKERS.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/payments/outbox"
	"example.com/payments/outbox/kafka"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: payments ORDER CENTS")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(orderID, amount string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cents, err := strconv.ParseInt(amount, 10, 64)
	if err != nil {
		return err
	}
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := outbox.Migrate(ctx, pool); err != nil {
		return err
	}
	if err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error { return emitCapture(ctx, tx, orderID, cents) }); err != nil {
		return err
	}

	bus, err := kafka.NewBusSink(kafka.SinkConfig{Brokers: strings.Split(os.Getenv("KAFKA_BROKERS"), ",")})
	if err != nil {
		return err
	}
	defer bus.Close()
	relay, err := outbox.NewRelay(pool, outbox.Destinations{Bus: bus}, outbox.RelayOptions{})
	if err != nil {
		return err
	}
	return relay.Run(ctx)
}
