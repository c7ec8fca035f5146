package kafka_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/outboxgen/outboxgen/internal/kafkatest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sinktest"
	"github.com/outboxgen/outboxgen/templates/outbox/kafka"
)

func TestAnUnknownTopicIsUnavailableUntilItExists(t *testing.T) {
	t.Parallel()
	server := kafkatest.NewServer(t)
	sink := newSink(t, kafka.SinkConfig{Brokers: server.Brokers, Topic: "later"})
	sinktest.WantVerdict(t, sink.Send(t.Context(), sinktest.Message("1")), "unavailable", "later", "UNKNOWN_TOPIC")
	testserver.Check(t, server.Cluster.CreateTopic("later", 1, nil))
	sinktest.Deliver(t, sink, sinktest.Message("1"))
}

func TestRefusalsAreUnavailableAndDoubtIsNot(t *testing.T) {
	t.Parallel()
	for answer, want := range map[*kerr.Error]string{kerr.TopicAuthorizationFailed: "unavailable", kerr.UnknownServerError: "retry"} {
		server := kafkatest.NewServer(t, kfake.SeedTopics(1, "t"))
		sink := newSink(t, kafka.SinkConfig{Brokers: server.Brokers, Topic: "t"})
		server.Cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: answer})
		sinktest.WantVerdict(t, sink.Send(t.Context(), sinktest.Message("1")), want, answer.Message)
		sinktest.Deliver(t, sink, sinktest.Message("1"))
	}
}

func TestSASLOptionsReachTheClient(t *testing.T) {
	t.Parallel()
	server := kafkatest.NewServer(t, kfake.SeedTopics(1, "t"), kfake.EnableSASL(), kfake.Superuser("PLAIN", "shop", "right"))
	send := func(password string, timeout time.Duration) error {
		options := []kgo.Opt{kgo.SASL(plain.Auth{User: "shop", Pass: password}.AsMechanism())}
		return sinktest.SendWithin(t, timeout, newSink(t, kafka.SinkConfig{Brokers: server.Brokers, Topic: "t", Options: options}), sinktest.Message("1"))
	}
	sinktest.WantVerdict(t, send("right", time.Minute), "accepted")
	sinktest.WantVerdict(t, send("wrong", 2*time.Second), "unavailable")
}

func TestATopicsLowerLimitKillsOnlyTheMessageThatIsOverIt(t *testing.T) {
	t.Parallel()
	server := kafkatest.NewServer(t)
	testserver.Check(t, server.Cluster.CreateTopic("small", 1, map[string]string{"max.message.bytes": "10000"}))
	sink := newSink(t, kafka.SinkConfig{Brokers: server.Brokers, Topic: "small", Options: []kgo.Opt{kgo.ProducerBatchCompression(kgo.NoCompression())}})
	var batch []outbox.Message
	for i, size := range []int{4000, 4000, 20_000, 4000, 4000} {
		batch = append(batch, sinktest.Sized(fmt.Sprint(i), size))
		batch[i].Key = batch[i].ID
	}
	for i, err := range sink.SendBatch(t.Context(), batch) {
		if i == 2 {
			sinktest.WantVerdict(t, err, "permanent", "20000 bytes")
		} else {
			sinktest.WantVerdict(t, err, "accepted")
		}
	}
}

func TestAnAbandonedSendReturnsAndLandsInOrder(t *testing.T) {
	t.Parallel()
	server := kafkatest.NewServer(t, kfake.SeedTopics(1, "t"))
	sink := newSink(t, kafka.SinkConfig{Brokers: server.Brokers, Topic: "t"})
	sinktest.Deliver(t, sink, sinktest.Message("1"))
	inFlight, abandon := context.WithCancel(t.Context())
	defer abandon()
	release := make(chan struct{})
	server.Cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if produce, ok := request.(*kmsg.ProduceRequest); !ok || produce.Acks != -1 {
			t.Errorf("the request does not wait for all replicas")
		}
		server.Cluster.DropControl()
		abandon()
		server.Cluster.SleepControl(func() { <-release })
		return nil, nil, false
	})
	sinktest.WantVerdict(t, sink.Send(inFlight, sinktest.Message("2")), "retry", "no answer")
	close(release)
	sinktest.Deliver(t, sink, sinktest.Message("2"), sinktest.Message("3"))

	inbound, arrived := sinktest.Collect()
	sinktest.Consume(t, newConsumer(t, inbound, server.Brokers, "t"))
	sinktest.WantFirstArrivals(t, arrived, "1", "2", "3")
}

func TestTheTopicsLimitDecidesWhatIsTooLarge(t *testing.T) {
	t.Parallel()
	server := kafkatest.NewServer(t, kfake.SeedTopics(1, "usual"))
	testserver.Check(t, server.Cluster.CreateTopic("roomy", 1, map[string]string{"max.message.bytes": "20000000"}))
	send := func(topic string, size int, options ...kgo.Opt) error {
		sink := newSink(t, kafka.SinkConfig{Brokers: server.Brokers, Topic: topic, Options: options})
		return sink.Send(t.Context(), sinktest.Sized("1", size))
	}
	uncompressed := kgo.ProducerBatchCompression(kgo.NoCompression())
	sinktest.WantVerdict(t, send("usual", 1<<20), "accepted")
	sinktest.WantVerdict(t, send("usual", 2<<20, uncompressed), "permanent", "2097152 bytes")
	sinktest.WantVerdict(t, send("roomy", 16<<20, uncompressed), "accepted")
}
