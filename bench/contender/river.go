package contender

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/outboxgen/outboxgen/bench/workload"
)

// River is riverqueue/river, with a job for each event.
var River = riverWith(2_000).or(riverWith(500), riverWith(river.QueueNumWorkersMax))

func riverWith(workers int) Contender {
	return Contender{
		Name:     "river",
		Settings: fmt.Sprintf("%d workers, 1 ms fetch cooldown, no job timeout, COPY in bulk", workers),
		Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
			return openRiver(ctx, riverpgxv5.New(pool), workers)
		},
	}
}

func openRiver[Tx any](ctx context.Context, driver riverdriver.Driver[Tx], workers int) (o riverOutbox[Tx], err error) {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return o, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return o, err
	}
	// The fetch cooldown also spaces a client's NOTIFYs, so the inserter keeps the default.
	inserter, err := river.NewClient(driver, &river.Config{Logger: quiet})
	return riverOutbox[Tx]{driver: driver, inserter: inserter, workers: workers}, err
}

type riverOutbox[Tx any] struct {
	driver   riverdriver.Driver[Tx]
	inserter *river.Client[Tx]
	workers  int
}

type orderJob struct{ workload.Order }

func (orderJob) Kind() string { return topic }

// undecodedJob is the same job to a worker, which like the other sinks does not decode the order.
type undecodedJob struct{}

func (undecodedJob) Kind() string { return topic }

func (o riverOutbox[Tx]) Emit(ctx context.Context, tx Tx, orders []workload.Order) error {
	if len(orders) == 1 {
		_, err := o.inserter.InsertTx(ctx, tx, orderJob{orders[0]}, nil)
		return err
	}
	jobs := make([]river.InsertManyParams, len(orders))
	for i, order := range orders {
		jobs[i].Args = orderJob{order}
	}
	_, err := o.inserter.InsertManyFastTx(ctx, tx, jobs)
	return err
}

func (o riverOutbox[Tx]) Relay(ctx context.Context, sink Sink) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[undecodedJob]) error {
		sink(job.EncodedArgs)
		return nil
	}))
	client, err := river.NewClient(o.driver, &river.Config{
		Workers:           workers,
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: o.workers}},
		FetchCooldown:     river.FetchCooldownMin,
		FetchPollInterval: pollInterval,
		JobTimeout:        -1,
		Logger:            quiet,
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	<-client.Stopped()
	return nil
}
