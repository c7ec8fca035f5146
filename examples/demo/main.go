// Demo runs the shop, two relays and the ERP as separate processes on a throwaway PostgreSQL.
// It kills one relay in the middle of a send, and then checks the two databases against each other.
// Where PostgreSQL can be neither found nor downloaded, it runs the example on SQLite.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

const (
	orders   = 200
	victim   = "relay-a"
	survivor = "relay-b"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "demo failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	fmt.Fprintln(out, "Starting PostgreSQL, and building the shop, the relay and the ERP.")
	s := &stage{}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.open(ctx); errors.Is(err, pgtest.ErrNoPostgres) {
		fmt.Fprintf(out, "%v\n\nSo the demo runs on SQLite, which needs no server.\n", err)
		example := exec.CommandContext(ctx, "go", "run", "-buildvcs=false", examples+"sqlite")
		example.Stdout, example.Stderr = out, out
		return example.Run()
	} else if err != nil {
		return err
	}
	playErr := play(s, out)
	counts, err := readCounts(ctx, s.shopDB, s.erpDB)
	if err != nil {
		return errors.Join(playErr, err)
	}
	counts.print(out)
	if err := errors.Join(playErr, counts.check()); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nEvery committed order was invoiced once, and no rolled-back order was.")
	return nil
}

func play(s *stage, out io.Writer) error {
	erp, err := s.start("erp", s.erpDB, "-listen", testserver.Addr(0), "-hang-on", victim)
	if err != nil {
		return err
	}
	if s.erpURL, err = awaitLog(erp, "listening on "); err != nil {
		return err
	}
	relayA, errA := s.start("relay", s.shopDB, "-name", victim)
	relayB, errB := s.start("relay", s.shopDB, "-name", survivor)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	if err := relayB.Await(s.relaysShareTheWork); err != nil {
		return err
	}
	fmt.Fprintf(out, "The ERP is listening. %s and %s each hold half of the work.\n", victim, survivor)

	fmt.Fprintf(out, "The shop places %d orders, and rolls every tenth back after emitting its event.\n", orders)
	shop, err := s.start("shop", s.shopDB, "-orders", strconv.Itoa(orders))
	if err != nil {
		return err
	}
	inFlight, err := awaitLog(erp, "withholding the answer to ")
	if err != nil {
		return err
	}
	relayA.Stop(syscall.SIGKILL)
	fmt.Fprintf(out, "kill -9 %s, mid-send: the ERP has applied event %s but not yet answered.\n", victim, inFlight)
	if err := shop.Wait(); err != nil {
		return err
	}

	fmt.Fprintf(out, "%s takes over when the dead relay's lease runs out, and sends that event again.\n", survivor)
	if err := relayB.Await(func(ctx context.Context) error { return s.allDelivered(ctx, inFlight) }); err != nil {
		return err
	}
	relayB.Stop(syscall.SIGTERM)
	erp.Stop(syscall.SIGTERM)
	return errors.Join(relayB.Wait(), erp.Wait())
}

func (s *stage) relaysShareTheWork(ctx context.Context) error {
	lanes, err := column[int](ctx, s.shopDB,
		"SELECT count(*) FROM outbox_cursors WHERE destination = 'erp' AND owner IS NOT NULL GROUP BY owner")
	if err == nil && (len(lanes) != 2 || lanes[0] != lanes[1]) {
		return fmt.Errorf("the relays hold %v lanes", lanes)
	}
	return err
}

func (s *stage) allDelivered(ctx context.Context, inFlight string) error {
	relays, err := column[string](ctx, s.erpDB, "SELECT relay FROM deliveries WHERE event_id = $1", inFlight)
	if err != nil {
		return err
	}
	if !slices.Contains(relays, survivor) {
		return fmt.Errorf("event %s was not sent again", inFlight)
	}
	counts, err := readCounts(ctx, s.shopDB, s.erpDB)
	if err == nil && counts.lost > 0 {
		return fmt.Errorf("%d orders have no invoice", counts.lost)
	}
	return err
}
