package kafka_test

import (
	"context"
	"crypto/tls"
	"log"
	"os"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/kafka"
)

func ExampleNewSink() {
	login := scram.Auth{User: "shop", Pass: os.Getenv("KAFKA_PASSWORD")}
	bus, err := kafka.NewSink(kafka.SinkConfig{
		Brokers: []string{"kafka-1.example.com:9093", "kafka-2.example.com:9093"},
		Topic:   "staging.orders",
		Options: []kgo.Opt{kgo.DialTLSConfig(new(tls.Config)), kgo.SASL(login.AsSha512Mechanism())},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer bus.Close()
}

func ExampleNewConsumer() {
	var receiver *outbox.Receiver // from the consumer's generated constructor
	consumer, err := kafka.NewConsumer(receiver, kafka.ConsumerConfig{
		Brokers: []string{os.Getenv("KAFKA_BROKERS")},
		Topics:  []string{"orders"},
		Group:   "billing",
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := consumer.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
