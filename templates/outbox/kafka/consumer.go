package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/consume"
)

const (
	// farewell bounds the last commit and the leaving of the group.
	farewell = 5 * time.Second
	// rewind is how far back reading resumes when a broker has lost the consumer's place. It goes by the
	// senders' clocks, so it must be more than they can differ, and less than a receipt is kept.
	rewind = 24 * time.Hour
)

// ConsumerConfig says what a [Consumer] reads.
type ConsumerConfig struct {
	// Brokers are the host:port addresses that the cluster is found through.
	Brokers []string
	// Topics are read from their oldest record when the group is new.
	Topics []string
	// Group is shared by the instances of one consumer, and by nothing else.
	Group string
	// Options go to the client, for TLS, SASL or the group's timeouts. Those
	// for committing and for the partition callbacks are the consumer's own.
	Options []kgo.Opt
	// Concurrency is how many batches the sink has at once. The default is 4.
	Concurrency int
	// Timeout bounds the handling of one batch. The default is 30 s.
	Timeout time.Duration
	// Logger gets every failure that the consumer outlasts. The default is [slog.Default].
	Logger *slog.Logger
}

// A Consumer hands a group's records to a sink, and commits an offset only when
// the sink has accepted every record below it.
type Consumer struct {
	sink    outbox.Sink
	opts    consume.Options
	options []kgo.Opt
}

// NewConsumer checks cfg, and makes no connection. The sink is usually a receiver.
func NewConsumer(sink outbox.Sink, cfg ConsumerConfig) (*Consumer, error) {
	opts, err := consume.Options{Concurrency: cfg.Concurrency, Timeout: cfg.Timeout, Logger: cfg.Logger}.Checked(sink)
	brokers := addresses(cfg.Brokers)
	switch {
	case err != nil:
		return nil, fmt.Errorf("kafka: %w", err)
	case len(brokers) == 0:
		return nil, errors.New("kafka: ConsumerConfig.Brokers is empty, and needs at least one host:port")
	case len(cfg.Topics) == 0 || slices.Contains(cfg.Topics, ""):
		return nil, errors.New("kafka: ConsumerConfig.Topics needs at least one topic, and no empty name")
	case cfg.Group == "":
		return nil, errors.New("kafka: ConsumerConfig.Group is empty")
	}
	opts.Logger = opts.Logger.With("group", cfg.Group)
	options := slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(brokers...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.ConsumeResetOffset(kgo.RewindOffset(rewind)),
		kgo.FetchMaxWait(250 * time.Millisecond), // a partition that is resumed waits for the fetch in flight
		kgo.AutoCommitInterval(time.Second),
		kgo.MetadataMinAge(time.Second),
		kgo.WithLogger(clientLogger{opts.Logger}),
	}, cfg.Options, []kgo.Opt{
		kgo.ConsumerGroup(cfg.Group), kgo.ConsumeTopics(cfg.Topics...), kgo.AutoCommitMarks(), kgo.BlockRebalanceOnPoll(),
	})
	if err := kgo.ValidateOpts(options...); err != nil {
		return nil, fmt.Errorf("kafka: ConsumerConfig.Options: %w", err)
	}
	return &Consumer{sink: sink, opts: opts, options: options}, nil
}

// Run consumes until ctx ends, then commits, leaves the group and returns nil.
// It logs the cluster's and the sink's failures, and outlasts them.
func (c *Consumer) Run(ctx context.Context) error {
	loop, stop := consume.Start(ctx, c.sink, c.opts)
	defer stop()
	// The client outlives ctx, to make the last commit.
	clientCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	owned := &assignment{loop: loop, logger: c.opts.Logger, partitions: make(map[partitionID]*partition)}
	client, err := kgo.NewClient(slices.Concat(c.options, []kgo.Opt{
		kgo.WithContext(clientCtx), kgo.OnPartitionsRevoked(owned.revoke), kgo.OnPartitionsLost(owned.drop),
	})...)
	if err != nil {
		return fmt.Errorf("kafka: %w", err)
	}
	for failures := 0; ctx.Err() == nil; {
		fetches := client.PollFetches(ctx)
		fetches.EachPartition(func(p kgo.FetchTopicPartition) { owned.add(ctx, client, p) })
		client.AllowRebalance()
		if err := fetches.Err(); err != nil && ctx.Err() == nil {
			c.opts.Logger.WarnContext(ctx, "outbox: kafka fetch failed", "error", err)
			if fetches.NumRecords() == 0 {
				failures++
				consume.Sleep(ctx, consume.Backoff(failures))
				continue
			}
		}
		failures = 0
	}
	owned.stopAll()
	defer time.AfterFunc(farewell, abort).Stop()
	client.CloseAllowingRebalance() // revokes, and so commits
	return nil
}

// clientLogger passes on the client's warnings, which are all that it says of a cluster out of reach.
type clientLogger struct{ logger *slog.Logger }

func (clientLogger) Level() kgo.LogLevel { return kgo.LogLevelWarn }

func (l clientLogger) Log(_ kgo.LogLevel, message string, pairs ...any) {
	l.logger.Warn("outbox: kafka: "+message, pairs...)
}
