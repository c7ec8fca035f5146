package sqs_test

import (
	"context"
	"sync/atomic"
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

type (
	request  = middleware.InitializeInput
	response = middleware.InitializeOutput
)

// aroundPolls is a client's option that hands each poll to around, which may call send.
func aroundPolls(around func(ctx context.Context, send func() (*awssqs.ReceiveMessageOutput, error)) error) func(*awssqs.Options) {
	intercept := func(ctx context.Context, in request, next middleware.InitializeHandler) (out response, metadata middleware.Metadata, err error) {
		if _, isPoll := in.Parameters.(*awssqs.ReceiveMessageInput); !isPoll {
			return next.HandleInitialize(ctx, in)
		}
		err = around(ctx, func() (*awssqs.ReceiveMessageOutput, error) {
			out, metadata, err = next.HandleInitialize(ctx, in)
			received, _ := out.Result.(*awssqs.ReceiveMessageOutput)
			return received, err
		})
		return out, metadata, err
	}
	return awssqs.WithAPIOptions(func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("polls", intercept), middleware.Before)
	})
}

// watchPolls signals each poll as it begins, and fails the test if one comes back
// empty early, or has less time than it asks the server to wait.
func watchPolls(t *testing.T, begun chan<- struct{}) func(*awssqs.Options) {
	const longest = 20 * time.Second
	return aroundPolls(func(ctx context.Context, send func() (*awssqs.ReceiveMessageOutput, error)) error {
		began := time.Now()
		if deadline, bounded := ctx.Deadline(); !bounded || deadline.Sub(began) <= longest {
			t.Errorf("the poll's deadline is %v, want one past %v from now", deadline, longest)
		}
		begun <- struct{}{}
		received, err := send()
		if err == nil && len(received.Messages) == 0 && time.Since(began) < longest {
			t.Errorf("a poll came back empty after %v", time.Since(began))
		}
		return err
	})
}

// pollOnce keeps later polls from the server, where one that is cut off could still take a message.
func pollOnce() func(*awssqs.Options) {
	var polled atomic.Bool
	return aroundPolls(func(ctx context.Context, send func() (*awssqs.ReceiveMessageOutput, error)) error {
		if polled.Swap(true) {
			<-ctx.Done()
			return ctx.Err()
		}
		_, err := send()
		return err
	})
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
	sink := newSink(t, sqs.SinkConfig{AWS: config, Queue: url, Unordered: true})

	polls := make(chan struct{}, 1000)
	config.APIOptions = nil // those of awstest shorten polls
	inbound, arrived := sinktest.Collect()
	consumer, err := sqs.NewConsumer(inbound, sqs.ConsumerConfig{AWS: config, Queue: url, Concurrency: 1, Options: []func(*awssqs.Options){watchPolls(t, polls)}})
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
	sinktest.Deliver(t, newSink(t, sqs.SinkConfig{AWS: config, Queue: url, Unordered: true}), sinktest.Message("1"))
	begun := make(chan struct{}, 1)
	consumer, err := sqs.NewConsumer(outbox.SinkFunc(func(ctx context.Context, _ outbox.Message) error {
		begun <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}), sqs.ConsumerConfig{AWS: config, Queue: url, Visibility: time.Hour, Concurrency: 1, Options: []func(*awssqs.Options){pollOnce()}})
	testserver.Check(t, err)
	stop := sinktest.Consume(t, consumer)
	sinktest.Next(t, begun)
	stop()

	inbound, arrived := sinktest.Collect()
	sinktest.Consume(t, newConsumer(t, inbound, config, url))
	sinktest.WantFirstArrivals(t, arrived, "1")
}
