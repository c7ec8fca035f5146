// Shop keeps its orders, its outbox and its invoices in one SQLite file. It kills a relay in the
// middle of a send, lets another take over, and checks the invoices against the orders.
package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/outboxgen/outboxgen/examples/sqlite/_shop/outbox"
)

const orders, hangAt = 200, 30

var errDeclined = errors.New("payment declined")

func main() {
	victim := flag.String("victim", "", "be a relay on this `file` whose 30th send is applied but never answered")
	flag.Parse()
	run := play
	if *victim != "" {
		run = func(ctx context.Context) error { return relayAndHang(ctx, *victim) }
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func play(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "shop-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "shop.db")
	db, err := open(ctx, file)
	if err != nil {
		return err
	}
	defer db.Close()

	fmt.Printf("The shop places %d orders, and rolls every tenth back after emitting its event.\n", orders)
	for n := 1; n <= orders; n++ {
		err := outbox.InTx(ctx, db, func(tx *sql.Tx) error {
			if err := placeOrder(ctx, tx, fmt.Sprint("c-", n%7)); err != nil || n%10 != 0 {
				return err
			}
			return errDeclined
		})
		if err != nil && !errors.Is(err, errDeclined) {
			return err
		}
	}

	inFlight, err := killMidSend(ctx, file)
	if err != nil {
		return err
	}
	fmt.Printf("kill -9 the relay, mid-send: billing has applied event %s but not yet answered.\n", inFlight)
	fmt.Println("Another takes over when the dead relay's lease runs out, and sends that event again.")
	receiver, err := outbox.NewBillingReceiver(db, billing{}, outbox.ReceiverOptions{})
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	drained := make(chan error, 1)
	go func() {
		defer stop()
		drained <- awaitZero(running, db, "SELECT count(*) FROM outbox_pending")
	}()
	err = relay(running, db, receiver)
	stop()
	if err := errors.Join(err, <-drained); err != nil {
		return err
	}
	return report(ctx, db, receiver.Stats().Repeats)
}

// killMidSend runs a relay in another process, and returns the id of the event that it died on.
func killMidSend(ctx context.Context, file string) (string, error) {
	victim := exec.CommandContext(ctx, os.Args[0], "-victim", file)
	victim.Stderr = os.Stderr
	_, inErr := victim.StdinPipe() // closes if this process dies
	out, outErr := victim.StdoutPipe()
	if err := errors.Join(inErr, outErr, victim.Start()); err != nil {
		return "", err
	}
	id, _, err := bufio.NewReader(out).ReadLine()
	err = errors.Join(err, victim.Process.Kill())
	_ = victim.Wait() // which reports the kill
	return string(id), err
}

// whileParentLives returns a context that ends with standard input, which is a pipe from the parent.
func whileParentLives(ctx context.Context) context.Context {
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	return ctx
}

func relayAndHang(ctx context.Context, file string) error {
	ctx = whileParentLives(ctx)
	db, err := open(ctx, file)
	if err != nil {
		return err
	}
	receiver, err := outbox.NewBillingReceiver(db, billing{}, outbox.ReceiverOptions{})
	if err != nil {
		return err
	}
	var sends atomic.Int64
	return relay(ctx, db, outbox.SinkFunc(func(sending context.Context, m outbox.Message) error {
		err := receiver.Send(sending, m)
		if err == nil && sends.Add(1) == hangAt {
			fmt.Println(m.ID)
			<-ctx.Done()
		}
		return err
	}))
}

func awaitZero(ctx context.Context, db *sql.DB, query string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for ; ; time.Sleep(20 * time.Millisecond) {
		var left int
		if err := db.QueryRowContext(ctx, query).Scan(&left); err != nil || left == 0 {
			return err
		}
	}
}
