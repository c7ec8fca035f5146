package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"reflect"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// database/sql knows no arrays, so they travel as PostgreSQL's text for them.

func isArray(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
}

// plainArguments returns args as values that every driver takes. As in pgx, a nil slice is NULL.
func plainArguments(args []any) ([]any, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		moment, isTime := arg.(time.Time)
		switch value := reflect.ValueOf(arg); {
		case isTime: // drivers differ on rounding, and on the zero time
			args[i] = moment.UTC().Format("2006-01-02 15:04:05.999999Z")
		case value.Kind() != reflect.Slice:
		case value.IsNil():
			args[i] = nil
		case isArray(value.Type()):
			text, err := pgtype.NewMap().Encode(0, pgtype.TextFormatCode, arg, nil)
			if err != nil {
				return nil, err
			}
			args[i] = string(text)
		}
	}
	return args, nil
}

type sqlRows struct {
	pgx.Rows // the methods that sqlc's queries do not call
	rows     *sql.Rows
	ctx      context.Context // the query's, to explain its errors
	arrays   []int           // the columns that hold one; nil before the first row
}

func (r *sqlRows) Next() bool { return r.rows.Next() }
func (r *sqlRows) Err() error { return asFromPgx(r.ctx, r.rows.Err()) }
func (r *sqlRows) Close()     { _ = r.rows.Close() } // Err reports it

func (r *sqlRows) Scan(targets ...any) error {
	if r.arrays == nil {
		r.arrays = []int{}
		for i, target := range targets {
			if isArray(reflect.TypeOf(target).Elem()) {
				r.arrays = append(r.arrays, i)
			}
		}
	}
	for _, i := range r.arrays {
		targets[i] = pgtype.NewMap().SQLScanner(targets[i])
	}
	err := r.rows.Scan(targets...)
	for _, target := range targets {
		if nullable, ok := target.(**time.Time); ok {
			target = *nullable
		}
		if moment, ok := target.(*time.Time); ok && moment != nil {
			*moment = moment.Local() // as pgx has it; lib/pq takes the session's zone
		}
	}
	return asFromPgx(r.ctx, err)
}

type sqlRow struct {
	rows pgx.Rows
	err  error
}

func firstRow(rows pgx.Rows, err error) pgx.Row { return sqlRow{rows, err} }

// Scan reads to the end, since outside a transaction a write can fail after its row has come.
func (r sqlRow) Scan(targets ...any) error {
	if r.err != nil {
		return r.err
	}
	defer r.rows.Close()
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), pgx.ErrNoRows)
	}
	if err := r.rows.Scan(targets...); err != nil {
		return err
	}
	for r.rows.Next() {
	}
	return r.rows.Err()
}
