package sns_test

import (
	"log"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboxgen/outboxgen/templates/outbox/sns"
)

func ExampleNewSink() {
	var awsConfig aws.Config // from config.LoadDefaultConfig
	bus, err := sns.NewSink(sns.SinkConfig{AWS: awsConfig, Topic: os.Getenv("TOPIC_ARN")})
	if err != nil {
		log.Fatal(err)
	}
	_ = bus // for its field of outbox.Destinations
}
