package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

type counts struct{ committed, applied, lost, misordered int }

func count(ctx context.Context, db *sql.DB) (c counts, err error) {
	err = db.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM orders), (SELECT count(*) FROM invoices),
		(SELECT count(*) FROM (SELECT * FROM orders EXCEPT SELECT * FROM invoices)),
		(SELECT count(*) FROM (SELECT number, lag(number) OVER (PARTITION BY customer ORDER BY rowid) AS last FROM invoices) WHERE number < last)`,
	).Scan(&c.committed, &c.applied, &c.lost, &c.misordered)
	return c, err
}

func report(ctx context.Context, db *sql.DB, repeats int64) error {
	c, err := count(ctx, db)
	if err != nil {
		return err
	}
	row := func(label string, count int) { fmt.Printf("  %-20s %4d\n", label, count) }
	fmt.Println()
	row("committed", c.committed)
	row("rolled back", orders-c.committed)
	row("repeats dropped", int(repeats))
	row("applied", c.applied)
	row("out of order", c.misordered)
	row("lost", c.lost)
	if paid := orders - orders/10; c != (counts{committed: paid, applied: paid}) || repeats == 0 {
		return errors.New("the invoices do not match the orders, or the kill did not land mid-send")
	}
	fmt.Println("\nEvery committed order was invoiced once, and no rolled-back order was.")
	return nil
}
