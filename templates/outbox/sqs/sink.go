package sqs

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/awsbatch"
)

// maxBytes is the limit of SQS on a message, and on a request.
const maxBytes = 1 << 20

// SinkConfig says where and how a [Sink] sends.
type SinkConfig struct {
	// AWS holds the region and credentials, as from config.LoadDefaultConfig.
	AWS aws.Config
	// Queue is a URL, or a name to look up, which takes sqs:GetQueueUrl.
	Queue string
	// Unordered allows a standard queue, which delivers a key's events in any order.
	// Otherwise the queue must be FIFO, with a name that ends in ".fifo".
	Unordered bool
	// Raw sends the payload without the CloudEvents envelope, for consumers that
	// exist already. A consumer from this package cannot read such messages.
	Raw bool
	// Options go to the client, for an endpoint or an HTTP client of your own.
	Options []func(*awssqs.Options)
}

// A Sink sends messages to one queue.
type Sink struct {
	client *awssqs.Client
	sender awsbatch.Sender
}

var _ outbox.BatchSink = (*Sink)(nil)

// NewSink checks cfg, and makes no request.
func NewSink(cfg SinkConfig) (*Sink, error) {
	q, err := newQueue("SinkConfig", cfg.Queue, cfg.AWS, cfg.Options)
	if err != nil {
		return nil, err
	}
	if !q.isFIFO() && !cfg.Unordered {
		return nil, fmt.Errorf("sqs: queue %q would not keep a key's order; use a FIFO queue, or set SinkConfig.Unordered", q.name)
	}
	s := &Sink{client: q.client}
	s.sender = awsbatch.Sender{
		Name:     fmt.Sprintf("sqs: queue %q", q.name),
		Target:   q.url,
		FIFO:     q.isFIFO(),
		Raw:      cfg.Raw,
		MaxBytes: maxBytes,
		Request:  s.request,
	}
	return s, nil
}

// MaxBatch is the most messages that one request holds.
func (s *Sink) MaxBatch() int { return awsbatch.MaxEntries }

// Send returns nil once SQS has stored m.
func (s *Sink) Send(ctx context.Context, m outbox.Message) error {
	return s.SendBatch(ctx, []outbox.Message{m})[0]
}

// SendBatch is Send for several messages, of different keys.
func (s *Sink) SendBatch(ctx context.Context, batch []outbox.Message) []error {
	return s.sender.Send(ctx, batch)
}

func (s *Sink) request(ctx context.Context, url string, entries []awsbatch.Entry) (awsbatch.Answer, error) {
	input := &awssqs.SendMessageBatchInput{QueueUrl: &url}
	for _, e := range entries {
		attributes := make(map[string]types.MessageAttributeValue, len(e.Attributes))
		for name, value := range e.Attributes {
			attributes[name] = types.MessageAttributeValue{DataType: aws.String(awsbatch.StringType), StringValue: &value}
		}
		input.Entries = append(input.Entries, types.SendMessageBatchRequestEntry{
			Id: &e.ID, MessageBody: &e.Body, MessageAttributes: attributes, MessageGroupId: e.GroupID, MessageDeduplicationId: e.DeduplicationID,
		})
	}
	output, err := s.client.SendMessageBatch(ctx, input, func(o *awssqs.Options) { o.Retryer = aws.NopRetryer{} })
	if err != nil {
		return nil, err
	}
	answer := make(awsbatch.Answer, len(entries))
	for _, ok := range output.Successful {
		answer[aws.ToString(ok.Id)] = nil
	}
	for _, f := range output.Failed {
		answer[aws.ToString(f.Id)] = &awsbatch.Failure{Code: aws.ToString(f.Code), Message: aws.ToString(f.Message), SenderFault: f.SenderFault}
	}
	return answer, nil
}
