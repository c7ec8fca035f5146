package gocode

import (
	"github.com/dave/jennifer/jen"

	"github.com/outboxgen/outboxgen/schema"
)

const (
	pgxPath     = "github.com/jackc/pgx/v5"
	pgxpoolPath = pgxPath + "/pgxpool"
	sqlPath     = "database/sql"
)

// Every engine's store has the same constructors, so the printed code differs
// only in the package that it calls and in the driver's types.

func (p printer) storePath() string { return p.path("internal/" + p.Database.Engine) }

func (p printer) store(name string) *jen.Statement { return jen.Qual(p.storePath(), name) }

func (p printer) sqltx(name string) *jen.Statement { return jen.Qual(p.path("internal/sqltx"), name) }

func (p printer) usesSQL() bool { return p.Database.Driver == schema.SQL }

// adapted means that the store is written for pgx, and the user's types are database/sql's.
func (p printer) adapted() bool { return p.usesSQL() && p.Database.Engine == schema.Postgres }

func (p printer) poolParam() *jen.Statement {
	if p.usesSQL() {
		return jen.Id("pool").Op("*").Qual(sqlPath, "DB")
	}
	return jen.Id("pool").Op("*").Qual(pgxpoolPath, "Pool")
}

// needPool starts a constructor, so that a nil pool does not panic at its first use.
func needPool(constructor string) *jen.Statement { return refuseNilPool(constructor, jen.Nil()) }

// refuseNilPool starts a function that returns zeros, and then an error.
func refuseNilPool(function string, zeros ...jen.Code) *jen.Statement {
	refusal := jen.Qual("errors", "New").Call(jen.Lit("outbox: " + function + " needs a pool"))
	return jen.If(jen.Id("pool").Op("==").Nil()).Block(jen.Return(append(zeros, refusal)...))
}

// pool is poolParam as a store's constructor takes it.
func (p printer) pool() *jen.Statement {
	if p.adapted() {
		return p.store("Adapt").Call(jen.Id("pool"))
	}
	return jen.Id("pool")
}

// txType is what handlers and InTx's function are given.
func (p printer) txType() *jen.Statement {
	if p.usesSQL() {
		return jen.Op("*").Qual(sqlPath, "Tx")
	}
	return jen.Qual(pgxPath, "Tx")
}

// emitTxType is what Emit takes.
func (p printer) emitTxType() *jen.Statement {
	if p.usesSQL() {
		return jen.Id("Tx")
	}
	return p.txType()
}

func (p printer) appenderFunc(f *jen.File) {
	sectionf(f, "appender returns the log as tx writes to it, or nil if tx is nil.")
	f.Func().Id("appender").Params(jen.Id("tx").Add(p.emitTxType())).Qual(p.path("internal/store"), "Appender").BlockFunc(func(g *jen.Group) {
		tx := jen.Id("tx")
		if p.usesSQL() {
			g.Id("inner").Op(":=").Add(p.sqltx("Unwrap").Call(tx))
			tx = jen.Id("inner")
		}
		g.If(jen.Id("isNil").Call(tx)).Block(jen.Return(jen.Nil()))
		if p.adapted() {
			tx = p.store("AdaptQueries").Call(tx)
		}
		g.Return(p.store("NewAppender").Call(tx))
	})
}

func (p printer) inbox() *jen.Statement {
	if p.adapted() {
		return p.store("NewSQLInbox").Call(jen.Id("pool"))
	}
	return p.store("NewInbox").Call(jen.Id("pool"))
}
