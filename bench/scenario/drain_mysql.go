package scenario

import "github.com/outboxgen/outboxgen/bench/contender"

// DrainMySQL is [Drain] on MariaDB or MySQL.
var DrainMySQL = Scenario{
	Name:       "drain-mysql",
	Title:      "Drain %s events from MariaDB or MySQL to a no-op sink",
	Size:       200_000,
	Metrics:    Drain.Metrics,
	Contenders: []contender.Contender{contender.OutboxgenMySQL, contender.WatermillMySQLQueue, contender.WatermillMySQLOffset},
	Baseline:   contender.BareMySQL,
	Run:        Drain.Run,
}
