package rabbitmq

import (
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/cloudevent"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/consume"
)

func (c *Consumer) read(d amqp.Delivery) consume.Record[uint64] {
	headers := make(map[string]string, len(d.Headers))
	for name, value := range d.Headers {
		switch value := value.(type) {
		case nil:
		case string:
			headers[name] = value
		case []byte:
			headers[name] = string(value)
		case time.Time:
			headers[name] = value.UTC().Format(time.RFC3339)
		default:
			headers[name] = fmt.Sprint(value)
		}
	}
	record := consume.Record[uint64]{Receipt: d.DeliveryTag}
	var err error
	if record.Message, err = cloudevent.FromBroker(d.ContentType, headers, d.Body); err != nil {
		record.Message.Key = headers[attributePrefix+"partitionkey"]
		origin := fmt.Sprintf("rabbitmq %s/%s", c.cfg.Queue, d.MessageId)
		record.Unreadable = &consume.Unreadable{Origin: origin, Body: d.Body, Cause: err}
	}
	return record
}
