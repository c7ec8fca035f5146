package sqs

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/awsbatch"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/cloudevent"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/consume"
)

func (c *Consumer) read(m types.Message) consume.Record[string] {
	original := []byte(aws.ToString(m.Body))
	body, attributes, wrapped := unwrapSNS(original)
	if !wrapped {
		body, attributes = original, make(map[string]string, len(m.MessageAttributes))
		for name, value := range m.MessageAttributes {
			attributes[name] = aws.ToString(value.StringValue)
		}
	}
	record := consume.Record[string]{Receipt: aws.ToString(m.ReceiptHandle)}
	var err error
	if record.Message, err = cloudevent.FromBroker(attributes["content-type"], attributes, body); err != nil {
		origin := fmt.Sprintf("sqs %s/%s", c.queue.name, aws.ToString(m.MessageId))
		record.Unreadable = &consume.Unreadable{Origin: origin, Body: original, Cause: err}
	}
	// Other senders order by the group alone.
	group := m.Attributes[string(types.MessageSystemAttributeNameMessageGroupId)]
	if record.Message.Key == "" && c.queue.isFIFO() && !strings.HasPrefix(group, awsbatch.Unkeyed) {
		record.Message.Key = group
	}
	return record
}

// unwrapSNS opens the envelope of a subscription without raw message delivery.
func unwrapSNS(envelope []byte) (body []byte, attributes map[string]string, ok bool) {
	var notification struct {
		Type, TopicArn, Message string
		MessageAttributes       map[string]struct{ Value string }
	}
	if json.Unmarshal(envelope, &notification) != nil || notification.Type != "Notification" || notification.TopicArn == "" {
		return nil, nil, false
	}
	attributes = make(map[string]string, len(notification.MessageAttributes))
	for name, attribute := range notification.MessageAttributes {
		attributes[name] = attribute.Value
	}
	return []byte(notification.Message), attributes, true
}
