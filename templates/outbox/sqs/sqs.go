// Package sqs carries events through an Amazon SQS queue, standard or FIFO, as
// structured CloudEvents.
package sqs

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/awsbatch"
)

// A queue is one queue and the client that reaches it.
type queue struct {
	name   string // as it was given, which may be as a URL
	client *awssqs.Client
	url    *awsbatch.Address
}

func newQueue(configName, name string, config aws.Config, options []func(*awssqs.Options)) (queue, error) {
	q := queue{name: strings.TrimSpace(name), client: awssqs.NewFromConfig(config, options...)}
	q.url = &awsbatch.Address{Lookup: q.findURL}
	switch {
	case q.name == "" || strings.HasPrefix(q.name, "arn:"):
		return q, fmt.Errorf("sqs: %s.Queue must be a queue's name or URL", configName)
	case q.client.Options().Region == "":
		return q, fmt.Errorf("sqs: %s.AWS has no region", configName)
	}
	return q, nil
}

func (q queue) isFIFO() bool { return strings.HasSuffix(q.name, ".fifo") }

func (q queue) findURL(ctx context.Context) (string, error) {
	if strings.Contains(q.name, "://") {
		return q.name, nil
	}
	output, err := q.client.GetQueueUrl(ctx, &awssqs.GetQueueUrlInput{QueueName: &q.name})
	if err != nil {
		return "", err
	}
	return aws.ToString(output.QueueUrl), nil
}
