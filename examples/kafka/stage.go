package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/outboxgen/outboxgen/internal/kafkatest"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

// stage is what the services run on. None of it outlives the example.
type stage struct {
	sandbox  *testserver.Sandbox
	postgres *pgtest.Server
	kafka    *kafkatest.Server
	pools    []*pgxpool.Pool
}

func (s *stage) open(ctx context.Context) (err error) {
	if s.sandbox, err = testserver.NewSandbox("example"); err != nil {
		return err
	}
	goMod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"run", "github.com/outboxgen/outboxgen/cmd/outboxgen", "generate"},
		{"build", "-buildvcs=false", "-ldflags=-w", "-o", s.sandbox.Path("services"), "."},
	} {
		cmd := exec.Command("go", args...)
		cmd.Dir = filepath.Join(filepath.Dir(string(goMod)), "examples/kafka/_services")
		if err := s.sandbox.Run(cmd); err != nil {
			return err
		}
	}
	if s.postgres, err = pgtest.Start(pgtest.Options{}); err != nil {
		return err
	}
	s.kafka, err = kafkatest.Start(kfake.SeedTopics(1, topic)) // one partition, which every order shares
	return err
}

func (s *stage) close() (err error) {
	if s.sandbox != nil {
		err = s.sandbox.Close()
	}
	for _, pool := range s.pools {
		pool.Close()
	}
	if s.postgres != nil {
		err = errors.Join(err, s.postgres.Stop())
	}
	if s.kafka != nil {
		err = errors.Join(err, s.kafka.Stop())
	}
	return err
}

// A service is a process and its own database.
type service struct {
	name    string
	process *testserver.Process
	db      *pgxpool.Pool
}

func (s *stage) start(ctx context.Context, name string) (*service, error) {
	dsn, err := s.postgres.CreateDatabase(ctx, name)
	if err != nil {
		return nil, err
	}
	db, err := pgxpool.New(ctx, dsn)
	if err != nil {
		return nil, err
	}
	s.pools = append(s.pools, db)
	cmd := exec.Command(s.sandbox.Path("services"), name)
	cmd.Env = append(os.Environ(), "DATABASE_URL="+dsn, "KAFKA_BROKERS="+strings.Join(s.kafka.Brokers, ","))
	process, err := s.sandbox.Start(cmd, syscall.SIGTERM)
	return &service{name, process, db}, err
}

// await waits for a query on the service's database to give a result.
func (s *service) await(query, want string) error {
	return s.process.Await(func(ctx context.Context) error {
		var got string
		if err := s.db.QueryRow(ctx, query).Scan(&got); err != nil || got == want {
			return err
		}
		return fmt.Errorf("got %s, want %s", got, want)
	})
}

func (s *stage) awaitCommitted(ctx context.Context, groups ...string) error {
	ctx, cancel := context.WithTimeout(ctx, testserver.Patience)
	defer cancel()
	end := s.kafka.Cluster.PartitionInfo(topic, 0).HighWatermark
	for _, group := range groups {
		_, err := s.kafka.Cluster.WaitGroupInfo(ctx, group, func(g *kfake.GroupInfo) bool { return g != nil && g.Commits[topic][0].Offset == end })
		if err != nil {
			return fmt.Errorf("%s has not committed offset %d: %w", group, end, err)
		}
	}
	return nil
}
