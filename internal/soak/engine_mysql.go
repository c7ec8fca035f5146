package main

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/outboxgen/outboxgen/internal/mysqltest"
)

var mysql = engine{
	yaml:     "database: {engine: mysql}\n",
	tags:     []string{"mysql"},
	serial:   "bigint AUTO_INCREMENT PRIMARY KEY",
	mostRows: map[string]int64{"outbox_events": 1, "outbox_parked": 0, "outbox_todo": 32},
	start:    startMySQL,
}

func startMySQL(ctx context.Context, st *stage, name string) (db database, err error) {
	server, err := mysqltest.Start(mysqltest.Options{Binlog: st.engine.streams})
	if err != nil {
		return db, err
	}
	st.onClose(server.Stop)
	st.offer(fault{kind: "database: immediate stop", target: name, strike: func(lasting time.Duration) error {
		server.Crash()
		time.Sleep(lasting / 4)
		return server.Resume()
	}})

	if db.dsn, err = server.CreateDatabase(ctx, "soak"); err != nil {
		return db, err
	}
	db.route = func(client string) (string, error) {
		addr, err := st.proxy("database", client+" to "+name, server.Addr())
		return strings.Replace(server.DSN("soak"), server.Addr(), addr, 1), err
	}
	if db.DB, err = sql.Open("mysql", db.dsn); err != nil {
		return db, err
	}
	st.onClose(db.Close)
	err = db.QueryRowContext(ctx, "SELECT CONCAT('MySQL ', VERSION())").Scan(&db.version)
	return db, err
}
