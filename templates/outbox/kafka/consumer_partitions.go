package kafka

import (
	"context"
	"log/slog"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/consume"
)

const (
	// A partition is not fetched while it has this much past its committable offset.
	maxBacklogBytes = 4 << 20
	// recordOverhead stands for what a record takes in memory beside its value.
	recordOverhead = 512
)

type partitionID struct {
	topic  string
	number int32
}

// An assignment is the partitions that this member of the group is working on.
// The client never runs a rebalance's callbacks between a poll and AllowRebalance.
type assignment struct {
	loop   *consume.Loop
	logger *slog.Logger

	mu         sync.Mutex
	partitions map[partitionID]*partition
}

func (a *assignment) add(ctx context.Context, client *kgo.Client, fetched kgo.FetchTopicPartition) {
	if len(fetched.Records) == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	id := partitionID{fetched.Topic, fetched.Partition}
	p := a.partitions[id]
	if p == nil {
		p = &partition{client: client, name: map[string][]int32{id.topic: {id.number}}}
		p.queue = consume.NewQueue(ctx, a.loop, p.acknowledge)
		a.partitions[id] = p
	}
	p.add(fetched.Records)
}

// drop stops work on partitions that are no longer this member's.
func (a *assignment) drop(_ context.Context, client *kgo.Client, gone map[string][]int32) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for topic, numbers := range gone {
		for _, number := range numbers {
			if p := a.partitions[partitionID{topic, number}]; p != nil {
				p.queue.Stop()
				delete(a.partitions, partitionID{topic, number})
			}
		}
	}
	client.ResumeFetchPartitions(gone) // a pause would outlast the next assignment
}

func (a *assignment) revoke(ctx context.Context, client *kgo.Client, gone map[string][]int32) {
	a.drop(ctx, client, gone)
	if err := client.CommitMarkedOffsets(ctx); err != nil {
		a.logger.WarnContext(ctx, "outbox: kafka offsets were not committed, so some records will come again", "error", err)
	}
}

func (a *assignment) stopAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, p := range a.partitions {
		p.queue.Stop()
	}
}

// A partition turns records that finish in any order into one offset.
type partition struct {
	client *kgo.Client
	name   map[string][]int32
	queue  *consume.Queue[*pending]

	mu      sync.Mutex
	backlog []*pending // from the first record that is not accepted
	bytes   int
	paused  bool
}

type pending struct {
	record   *kgo.Record
	accepted bool
}

func (p *partition) add(fetched []*kgo.Record) {
	records := make([]consume.Record[*pending], len(fetched))
	for i, r := range fetched {
		records[i] = read(r)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range records {
		p.backlog = append(p.backlog, r.Receipt)
		p.bytes += recordOverhead + len(r.Receipt.record.Value)
	}
	if !p.paused && p.bytes > maxBacklogBytes {
		p.paused = true
		p.client.PauseFetchPartitions(p.name)
	}
	p.queue.Add(records...)
}

func (p *partition) acknowledge(accepted []*pending) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, a := range accepted {
		a.accepted = true
	}
	var last *kgo.Record
	for len(p.backlog) > 0 && p.backlog[0].accepted {
		last = p.backlog[0].record
		p.bytes -= recordOverhead + len(last.Value)
		p.backlog[0], p.backlog = nil, p.backlog[1:]
	}
	if last != nil {
		p.client.MarkCommitRecords(last)
	}
	if p.paused && p.bytes <= maxBacklogBytes/2 {
		p.paused = false
		p.client.ResumeFetchPartitions(p.name)
	}
}
