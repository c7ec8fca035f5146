package sqs_test

import (
	"context"
	"testing"
	"time"

	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/middleware"

	"github.com/outboxgen/outboxgen/internal/awstest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sinktest"
	"github.com/outboxgen/outboxgen/templates/outbox/sqs"
)

// watchPolls signals each poll as it begins, and fails the test if one comes back
// empty early, or has less time than it asks the server to wait.
func watchPolls(t *testing.T, begun chan<- struct{}) func(*middleware.Stack) error {
	const longest = 20 * time.Second
	watch := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		if _, isPoll := in.Parameters.(*awssqs.ReceiveMessageInput); !isPoll {
			return next.HandleInitialize(ctx, in)
		}
		began := time.Now()
		if deadline, bounded := ctx.Deadline(); !bounded || deadline.Sub(began) <= longest {
			t.Errorf("the poll's deadline is %v, want one past %v from now", deadline, longest)
		}
		begun <- struct{}{}
		out, metadata, err := next.HandleInitialize(ctx, in)
		if got, ok := out.Result.(*awssqs.ReceiveMessageOutput); ok && len(got.Messages) == 0 && time.Since(began) < longest {
			t.Errorf("a poll came back empty after %v", time.Since(began))
		}
		return out, metadata, err
	}
	return func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("watch", watch), middleware.Before)
	}
}

func TestALongPollWaitsForAMessageAndDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	config := awstest.Config(t)
	url := awstest.NewQueue(t, config, awstest.NewName(false))
	// The queue is empty to the first poll for a second, however late that begins.
	_, err := awssqs.NewFromConfig(config).SetQueueAttributes(t.Context(), &awssqs.SetQueueAttributesInput{
		QueueUrl: &url, Attributes: map[string]string{"DelaySeconds": "1"},
	})
	testserver.Check(t, err)
	sink := newSink(t, sqs.SinkConfig{AWS: config, Queue: url})

	polls := make(chan struct{}, 1000)
	config.APIOptions = []func(*middleware.Stack) error{watchPolls(t, polls)} // in place of those that shorten polls
	inbound, arrived := sinktest.Collect()
	consumer, err := sqs.NewConsumer(inbound, sqs.ConsumerConfig{AWS: config, Queue: url, Concurrency: 1})
	testserver.Check(t, err)
	stop := sinktest.Consume(t, consumer)
	sinktest.Next(t, polls)
	sinktest.Deliver(t, sink, sinktest.Message("1"))
	sinktest.WantFirstArrivals(t, arrived, "1")

	sinktest.Next(t, polls)
	began := time.Now()
	stop()
	if took := time.Since(began); took > 15*time.Second {
		t.Errorf("the stop took %v, as if it had waited for the poll", took)
	}
}

func TestAConsumerThatStopsGivesItsMessagesBack(t *testing.T) {
	t.Parallel()
	config := awstest.Config(t)
	url := awstest.NewQueue(t, config, awstest.NewName(false))
	sinktest.Deliver(t, newSink(t, sqs.SinkConfig{AWS: config, Queue: url}), sinktest.Message("1"))
	begun := make(chan struct{}, 1)
	consumer, err := sqs.NewConsumer(outbox.SinkFunc(func(ctx context.Context, _ outbox.Message) error {
		begun <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}), sqs.ConsumerConfig{AWS: config, Queue: url, Visibility: time.Hour, Concurrency: 1})
	testserver.Check(t, err)
	stop := sinktest.Consume(t, consumer)
	sinktest.Next(t, begun)
	stop()

	inbound, arrived := sinktest.Collect()
	sinktest.Consume(t, newConsumer(t, inbound, config, url))
	sinktest.WantFirstArrivals(t, arrived, "1")
}
