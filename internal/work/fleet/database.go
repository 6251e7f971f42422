// Package fleet passes jobs between machines through PostgreSQL. River hands each
// to one worker; a row beside River's holds the job itself, its lease and its result.
package fleet

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/assay-agent/assay/internal/text"
)

//go:embed schema.sql
var schemaScript string

const (
	schema        = "assay"
	schemaVersion = 1
	setupLock     = 0x6173736179 // "assay"

	// lease is how long a worker may be silent before it is taken for dead.
	lease = 15 * time.Second

	maxConnections = 4
	connectTime    = 5 * time.Second
	queryTime      = 20 * time.Second
	transferTime   = 5 * time.Minute // of a query that carries a job or a result
	fetchCooldown  = 10 * time.Millisecond
)

// Database is the queue that several machines share.
type Database struct {
	Name string // its host, port and name, with no password

	pool     *pgxpool.Pool
	inserter *river.Client[pgx.Tx]
}

// Open connects, and makes the tables if it is the first. A password, if there is one, stands in for the URL's.
func Open(ctx context.Context, url, password string) (*Database, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil { // it quotes the URL
		return nil, errors.New("the database's URL cannot be read; it must look like postgres://USER@HOST:5432/NAME, and any file that it names must exist")
	}
	server := settings.ConnConfig
	if password != "" {
		server.Password = password
	}
	server.ConnectTimeout, server.RuntimeParams["application_name"], settings.MaxConns = connectTime, "assay", maxConnections
	d := &Database{Name: net.JoinHostPort(server.Host, strconv.Itoa(int(server.Port))) + "/" + server.Database}
	if d.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), settings); err != nil {
		return nil, d.explain(err)
	}
	if err = d.migrate(ctx); err == nil {
		d.inserter, err = river.NewClient(riverpgxv5.New(d.pool), riverSettings())
	}
	if err != nil {
		d.Close()
		return nil, d.explain(err)
	}
	return d, nil
}

// riverSettings give a job one try and no leader. A job that loses its worker is queued anew, in seconds.
func riverSettings() *river.Config {
	return &river.Config{
		Schema: schema, Logger: slog.New(slog.DiscardHandler), MaxAttempts: 1, JobTimeout: -1,
		FetchCooldown: fetchCooldown, FetchOnlyKnownKinds: true, LeaderElectionDisabled: true,
	}
}

// Close ends the connections.
func (d *Database) Close() { d.pool.Close() }

func (d *Database) migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*queryTime)
	defer cancel()
	if current, err := d.isCurrent(ctx); current || err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, d.pool, func(turn pgx.Tx) error {
		// River's migrations need transactions of their own, and do not take turns with other machines.
		if _, err := turn.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, setupLock); err != nil {
			return err
		}
		if current, err := d.isCurrent(ctx); current || err != nil {
			return err
		}
		if _, err := d.pool.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS `+schema); err != nil {
			return err
		}
		migrator, err := rivermigrate.New(riverpgxv5.New(d.pool), &rivermigrate.Config{Schema: schema, Logger: riverSettings().Logger})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		if err == nil {
			_, err = turn.Exec(ctx, schemaScript)
		}
		return err
	})
}

func (d *Database) isCurrent(ctx context.Context) (bool, error) {
	const undefinedTable = "42P01"
	var version int
	err := d.pool.QueryRow(ctx, `SELECT version FROM assay.format`).Scan(&version)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable {
		return false, nil
	}
	if version > schemaVersion {
		return false, fmt.Errorf("a newer version of Assay set it up (format %d; this one reads up to %d), so upgrade this one", version, schemaVersion)
	}
	return err == nil, err
}

func (d *Database) exec(ctx context.Context, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	_, err := d.pool.Exec(ctx, query, args...)
	return d.explain(err)
}

func (d *Database) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	cause := err.Error()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = refusal.Message
	} else if failure, ok := errors.AsType[*net.OpError](err); ok {
		cause = failure.Err.Error()
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = "it does not answer"
	}
	return fmt.Errorf("the database at %s cannot be used: %s", d.Name, text.Line(strings.TrimSpace(cause), 300))
}

// Worker is a process that takes jobs.
type Worker struct {
	Name  string `json:"name"`
	Model string `json:"model"`
	Slots int    `json:"slots"` // how many it does at once
}

// Workers lists those that are alive and have a model, or with "" any.
func (d *Database) Workers(ctx context.Context, model string) ([]Worker, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	rows, _ := d.pool.Query(ctx, `SELECT name, model, slots FROM assay.workers WHERE seen > now() - $1::interval AND $2 IN ('', model) ORDER BY name`, lease, model)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Worker]) // it returns the query's error too
	return all, d.explain(err)
}
