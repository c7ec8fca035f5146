package rabbitmq

import (
	"maps"
	"math"

	amqp "github.com/rabbitmq/amqp091-go"
)

// declare makes a queue that keeps order and drops nothing, and binds it.
func (c *Consumer) declare(ch *amqp.Channel) error {
	const durable, autoDelete, exclusive, internal, noWait = true, false, false, false, false
	args := amqp.Table{
		amqp.QueueTypeArg:            amqp.QueueTypeQuorum,
		amqp.SingleActiveConsumerArg: true,
		amqp.QueueOverflowArg:        amqp.QueueOverflowRejectPublish, // by default a full queue drops its oldest message
	}
	if kind := c.cfg.QueueArgs[amqp.QueueTypeArg]; kind == nil || kind == amqp.QueueTypeQuorum {
		// From 4.0 the default drops a message after 20 redeliveries, and -1 means no limit only there.
		args["x-delivery-limit"] = int32(math.MaxInt32)
	}
	maps.Copy(args, c.cfg.QueueArgs)
	if _, err := ch.QueueDeclare(c.cfg.Queue, durable, autoDelete, exclusive, noWait, args); err != nil || c.cfg.Exchange == "" {
		return err
	}
	if err := ch.ExchangeDeclare(c.cfg.Exchange, amqp.ExchangeTopic, durable, autoDelete, internal, noWait, nil); err != nil {
		return err
	}
	for _, pattern := range c.cfg.Bindings {
		if err := ch.QueueBind(c.cfg.Queue, pattern, c.cfg.Exchange, noWait, nil); err != nil {
			return err
		}
	}
	return nil
}
