package outboxotel_test

import (
	"log"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/outboxotel"
)

func ExampleInstrument() {
	var ops *outbox.Admin // from outbox.NewAdmin
	stop, err := outboxotel.Instrument(ops, outboxotel.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer stop()
}
