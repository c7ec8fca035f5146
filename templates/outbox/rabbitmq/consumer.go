package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/consume"
)

// RabbitMQ refuses a login by hanging up, so the client reports any connection that
// breaks at that step as refused. It counts as such only if it happens again and again.
const loginRetries = 2

// ConsumerConfig says what a [Consumer] reads.
type ConsumerConfig struct {
	// URL is the broker's, as in amqps://user:password@host/vhost. Errors never show it.
	URL string
	// Queue is declared as a quorum queue that drops nothing, with a single active
	// consumer, which is what keeps order when several instances run.
	Queue string
	// QueueArgs change that declaration, as in {"x-queue-type": "classic"}.
	QueueArgs amqp.Table
	// Exchange, if set, is declared as a durable topic exchange and bound to the queue.
	Exchange string
	// Bindings are the routing keys or patterns to bind. The default is "#", for all.
	Bindings []string
	// Predeclared leaves the queue, exchange and bindings to you, and with them the order.
	Predeclared bool
	// Config goes to the client, for TLS, SASL or heartbeats. Its Recovery is
	// ignored, since the consumer reconnects by itself.
	Config amqp.Config
	// Concurrency is how many batches the sink has at once. The default is 4.
	Concurrency int
	// Timeout bounds the handling of one batch. The default is 30 s.
	Timeout time.Duration
	// Logger gets every failure that the consumer outlasts. The default is [slog.Default].
	Logger *slog.Logger
}

// A Consumer hands a queue's messages to a sink, and acknowledges those that it accepts.
type Consumer struct {
	sink   outbox.Sink
	cfg    ConsumerConfig
	opts   consume.Options
	broker endpoint
}

// NewConsumer checks cfg, and makes no connection. The sink is usually a receiver.
func NewConsumer(sink outbox.Sink, cfg ConsumerConfig) (*Consumer, error) {
	opts, err := consume.Options{Concurrency: cfg.Concurrency, Timeout: cfg.Timeout, Logger: cfg.Logger}.Checked(sink)
	if err != nil {
		return nil, fmt.Errorf("rabbitmq: %w", err)
	}
	broker, err := newEndpoint(cfg.URL, cfg.Config)
	switch {
	case err != nil:
		return nil, fmt.Errorf("rabbitmq: ConsumerConfig.URL %w", err)
	case cfg.Queue == "":
		return nil, errors.New("rabbitmq: ConsumerConfig.Queue is empty")
	case cfg.Exchange == "" && len(cfg.Bindings) > 0:
		return nil, errors.New("rabbitmq: ConsumerConfig.Bindings needs an Exchange")
	case len(cfg.Bindings) == 0:
		cfg.Bindings = []string{"#"}
	}
	if err := cfg.QueueArgs.Validate(); err != nil {
		return nil, fmt.Errorf("rabbitmq: ConsumerConfig.QueueArgs: %w", err)
	}
	opts.Logger = opts.Logger.With("queue", cfg.Queue)
	return &Consumer{sink: sink, cfg: cfg, opts: opts, broker: broker}, nil
}

// Run consumes until ctx ends, and then returns nil. It logs failures and
// reconnects, unless the broker refuses the credentials or the declarations
// before anything has worked.
func (c *Consumer) Run(ctx context.Context) error {
	loop, stop := consume.Start(ctx, c.sink, c.opts)
	defer stop()
	for failures, doubts, worked := 0, 0, false; ; {
		subscribed, err := c.session(ctx, loop)
		if ctx.Err() != nil {
			return nil
		}
		if subscribed {
			failures, worked = 0, true
		}
		switch refusal, _ := errors.AsType[*amqp.Error](err); {
		case worked || refusal == nil || refusal.Code != amqp.PreconditionFailed && refusal.Code != amqp.AccessRefused:
			doubts = 0
		case !refusal.Server && doubts < loginRetries:
			doubts++
		default:
			return fmt.Errorf("rabbitmq: queue %q: %w", c.cfg.Queue, err)
		}
		failures++
		c.opts.Logger.WarnContext(ctx, "outbox: rabbitmq consumer will reconnect", "error", err)
		if !consume.Sleep(ctx, consume.Backoff(failures)) {
			return nil
		}
	}
}

// session consumes on one connection. Closing that puts back, in order, whatever
// was not acknowledged.
func (c *Consumer) session(ctx context.Context, loop *consume.Loop) (subscribed bool, err error) {
	conn, err := c.broker.connect(ctx)
	if err != nil {
		return false, err
	}
	defer conn.close()
	// A broker that has gone silent must not hold up a stop.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(closeTimeout, func() { _ = conn.socket.Close() }) })()
	ch, err := conn.Channel()
	if err != nil {
		return false, err
	}
	closure := ch.NotifyClose(make(chan *amqp.Error, 1))
	deliveries, err := c.subscribe(ch, min(loop.Prefetch(), math.MaxUint16))
	if err != nil {
		return false, err
	}
	queue := consume.NewQueue(ctx, loop, func(tags []uint64) {
		for _, tag := range tags {
			_ = ch.Ack(tag, false) // it fails only with the channel, and then the message comes again
		}
	})
	defer queue.Stop()
	for {
		select {
		case <-ctx.Done():
			return true, nil
		case reason := <-closure:
			return true, cmp.Or(reason, amqp.ErrClosed)
		case d, open := <-deliveries:
			switch {
			case open:
				queue.Add(c.read(d))
			case !ch.IsClosed():
				return true, errors.New("the broker cancelled the subscription; the queue may have been deleted")
			default:
				deliveries = nil // the reason follows
			}
		}
	}
}

func (c *Consumer) subscribe(ch *amqp.Channel, prefetch int) (<-chan amqp.Delivery, error) {
	if !c.cfg.Predeclared {
		if err := c.declare(ch); err != nil {
			return nil, fmt.Errorf("declare (see ConsumerConfig.QueueArgs and Predeclared): %w", err)
		}
	}
	if err := ch.Qos(prefetch, 0, false); err != nil {
		return nil, err
	}
	const autoAck, exclusive, noLocal, noWait = false, false, false, false
	return ch.Consume(c.cfg.Queue, "", autoAck, exclusive, noLocal, noWait, nil)
}
