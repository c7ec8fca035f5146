package cloudevent

import (
	"fmt"
	"strings"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

// headerPrefixes mark the headers that are attributes: Kafka's, AMQP's in its
// two spellings, and HTTP's, which bridges pass on.
var headerPrefixes = [...]string{"ce_", "cloudEvents_", "cloudEvents:", "ce-"}

// FromBroker reads a broker's message in either mode. One with attributes among
// its headers is binary, and any other must be structured.
func FromBroker(contentType string, headers map[string]string, body []byte) (outbox.Message, error) {
	if strings.HasPrefix(strings.ToLower(contentType), "application/cloudevents") {
		return Decode(body)
	}
	attributes := make(map[string]string, len(headers)+1)
	for header, value := range headers {
		for _, prefix := range headerPrefixes {
			if name, ok := strings.CutPrefix(header, prefix); ok {
				attributes[name] = value
			}
		}
	}
	if attributes["specversion"] == "" {
		if m, ok, err := fromDebezium(headers, body); ok {
			return m, err
		}
		m, err := Decode(body)
		if err != nil {
			err = fmt.Errorf("there is no specversion header, and the body is no CloudEvent: %w", err)
		}
		return m, err
	}
	if contentType != "" {
		attributes[DataContentType] = contentType
	}
	return Message(attributes, body)
}
