package cdc_test

import (
	"log"
	"os"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/cdc"
)

// New is printed for the YAML file's engine, so this uses an output.
func Example() {
	waker, err := cdc.New(cdc.Config{DSN: os.Getenv("REPLICATION_URL")})
	if err != nil {
		log.Fatal(err)
	}
	_ = outbox.RelayOptions{Waker: waker} // for outbox.NewRelay
}
