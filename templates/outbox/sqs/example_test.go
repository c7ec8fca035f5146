package sqs_test

import (
	"context"
	"log"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/sqs"
)

func ExampleNewSink() {
	var awsConfig aws.Config // from config.LoadDefaultConfig
	jobs, err := sqs.NewSink(sqs.SinkConfig{AWS: awsConfig, Queue: "jobs.fifo"})
	if err != nil {
		log.Fatal(err)
	}
	_ = jobs // for its field of outbox.Destinations
}

func ExampleNewConsumer() {
	var (
		awsConfig aws.Config       // from config.LoadDefaultConfig
		receiver  *outbox.Receiver // from the consumer's generated constructor
	)
	consumer, err := sqs.NewConsumer(receiver, sqs.ConsumerConfig{AWS: awsConfig, Queue: "billing.fifo"})
	if err != nil {
		log.Fatal(err)
	}
	if err := consumer.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
