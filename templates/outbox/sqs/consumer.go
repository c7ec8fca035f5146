package sqs

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/awsbatch"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/consume"
)

const (
	longPoll = 20 * time.Second // the longest that SQS allows
	// requestTimeout is for connections that go silent. The SDK has none.
	requestTimeout = 10 * time.Second
)

// ConsumerConfig says what a [Consumer] reads.
type ConsumerConfig struct {
	// AWS holds the region and credentials, as from config.LoadDefaultConfig.
	AWS aws.Config
	// Queue is a URL, or a name to look up, which takes sqs:GetQueueUrl.
	Queue string
	// Visibility is how long the messages of a consumer that has died stay hidden.
	// A live one keeps extending it. The default is 30 s.
	Visibility time.Duration
	// Options go to the client, for an endpoint or an HTTP client of your own.
	Options []func(*awssqs.Options)
	// Concurrency is how many batches the sink has at once, and how many polls
	// are open. The default is 4.
	Concurrency int
	// Timeout bounds the handling of one batch. The default is 30 s.
	Timeout time.Duration
	// Logger gets every failure that the consumer outlasts. The default is [slog.Default].
	Logger *slog.Logger
}

// A Consumer hands a queue's messages to a sink, and deletes those that it
// accepts. It reads what SNS delivers too, raw or wrapped.
type Consumer struct {
	sink       outbox.Sink
	opts       consume.Options
	queue      queue
	visibility time.Duration
}

// NewConsumer checks cfg, and makes no request. The sink is usually a receiver.
func NewConsumer(sink outbox.Sink, cfg ConsumerConfig) (*Consumer, error) {
	opts, err := consume.Options{Concurrency: cfg.Concurrency, Timeout: cfg.Timeout, Logger: cfg.Logger}.Checked(sink)
	if err != nil {
		return nil, fmt.Errorf("sqs: %w", err)
	}
	q, err := newQueue("ConsumerConfig", cfg.Queue, cfg.AWS, cfg.Options)
	if err != nil {
		return nil, err
	}
	visibility := cmp.Or(cfg.Visibility, 30*time.Second)
	if visibility < time.Second || visibility > 12*time.Hour {
		return nil, fmt.Errorf("sqs: ConsumerConfig.Visibility is %v, and must be from 1s to 12h", visibility)
	}
	opts.Logger = opts.Logger.With("queue", q.name)
	return &Consumer{sink: sink, opts: opts, queue: q, visibility: visibility.Truncate(time.Second)}, nil
}

// Run consumes until ctx ends, then gives back the messages that it still holds
// and returns nil. It logs the queue's and the sink's failures, and outlasts them.
func (c *Consumer) Run(ctx context.Context) error {
	loop, stop := consume.Start(ctx, c.sink, c.opts)
	defer stop()
	held := newHoldings(c.queue, c.opts.Logger, loop.Prefetch())
	afterwards := context.WithoutCancel(ctx)
	work := consume.NewQueue(ctx, loop, func(receipts []string) { held.delete(afterwards, receipts) })

	var pollers sync.WaitGroup
	for range c.opts.Concurrency {
		pollers.Go(func() { c.poll(ctx, held, work) })
	}
	for consume.Sleep(ctx, c.visibility/3) {
		held.hide(ctx, c.visibility)
	}
	pollers.Wait()
	work.Stop()
	held.hide(afterwards, 0)
	return nil
}

func (c *Consumer) poll(ctx context.Context, held *holdings, work *consume.Queue[string]) {
	for failures := 0; held.awaitRoom(ctx); {
		messages, err := c.receive(ctx)
		if err != nil && ctx.Err() == nil {
			failures++
			c.opts.Logger.WarnContext(ctx, "outbox: sqs receive failed", "error", err)
			consume.Sleep(ctx, consume.Backoff(failures))
			continue
		}
		failures = 0
		records := make([]consume.Record[string], len(messages))
		for i, m := range messages {
			records[i] = c.read(m)
			held.add(records[i].Receipt)
		}
		work.Add(records...)
	}
}

func (c *Consumer) receive(ctx context.Context) ([]types.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, longPoll+requestTimeout)
	defer cancel()
	url, err := c.queue.url.Get(ctx)
	if err != nil {
		return nil, err
	}
	output, err := c.queue.client.ReceiveMessage(ctx, &awssqs.ReceiveMessageInput{
		QueueUrl:                    &url,
		MaxNumberOfMessages:         awsbatch.MaxEntries,
		WaitTimeSeconds:             int32(longPoll.Seconds()),
		VisibilityTimeout:           int32(c.visibility.Seconds()),
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameMessageGroupId},
	})
	if err != nil {
		return nil, err
	}
	return output.Messages, nil
}
