package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/assay-agent/assay/internal/work/parcel"
)

const (
	maxTries = 3

	// keepFor is how long a job or a result waits for a home that never comes back.
	keepFor = 14 * 24 * time.Hour
)

// errTaken means that a job is no longer this worker's.
var errTaken = errors.New("it was taken back")

// ticket is all that River knows of a job.
type ticket struct {
	ID string `json:"id"`
}

func (ticket) Kind() string { return "parcel" }

func queueOf(model string) string {
	if model == "" {
		return river.QueueDefault
	}
	return fmt.Sprintf("model_%.8x", sha256.Sum256([]byte(model)))
}

func (d *Database) enqueue(ctx context.Context, tx pgx.Tx, id, model string) (job int64, err error) {
	added, err := d.inserter.InsertTx(ctx, tx, ticket{id}, &river.InsertOpts{Queue: queueOf(model)})
	if err != nil {
		return 0, err
	}
	return added.Job.ID, nil
}

// post is safe to repeat: a second ticket has no right to the parcel, and is dropped.
func (d *Database) post(ctx context.Context, id, model string, payload []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	return d.explain(pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
		job, err := d.enqueue(ctx, tx, id, model)
		if err == nil {
			_, err = tx.Exec(ctx, `INSERT INTO assay.parcels (id, job, model, payload) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, id, job, model, payload)
		}
		return err
	}))
}

// state is where a job stands.
type state struct {
	missing, started, finished bool
	served                     bool // a worker that could do it is alive
}

func (d *Database) look(ctx context.Context, id string) (s state, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	err = d.pool.QueryRow(ctx, `SELECT tries > 0, finished IS NOT NULL,
		EXISTS (SELECT FROM assay.workers w WHERE seen > now() - $2::interval AND p.model IN ('', w.model))
		FROM assay.parcels p WHERE id = $1`, id, lease).Scan(&s.started, &s.finished, &s.served)
	if errors.Is(err, pgx.ErrNoRows) {
		return state{missing: true}, nil
	}
	return s, d.explain(err)
}

// withdraw ends a job with no result, unless it has ended. With unstarted, one that a worker has begun is left to it.
func (d *Database) withdraw(ctx context.Context, id, why string, unstarted bool) error {
	return d.exec(ctx, `UPDATE assay.parcels SET finished = now(), refusal = $2, payload = NULL WHERE id = $1 AND finished IS NULL AND (tries = 0 OR NOT $3)`, id, why, unstarted)
}

// fetch returns the result of a job that has finished. One that cannot be read is a refusal.
func (d *Database) fetch(ctx context.Context, id string) (parcel.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	var row parcel.Result
	var sealed []byte
	err := d.pool.QueryRow(ctx, `SELECT worker, tokens, usd, refusal, result FROM assay.parcels WHERE id = $1`, id).
		Scan(&row.Worker, &row.Spent.Tokens, &row.Spent.USD, &row.Refusal, &sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return parcel.Result{Refusal: "the database no longer holds the job"}, nil
	} else if err != nil || row.Refusal != "" {
		return row, d.explain(err)
	}
	result, unread := parcel.Open[parcel.Result](sealed)
	if unread != nil {
		result = parcel.Result{Refusal: "the result cannot be used here: " + unread.Error()}
	}
	result.Worker, result.Spent = row.Worker, row.Spent
	return result, nil
}

func (d *Database) forget(ctx context.Context, ids ...string) error {
	return d.exec(ctx, `WITH gone AS (DELETE FROM assay.parcels WHERE id = ANY($1) RETURNING job) DELETE FROM assay.river_job WHERE id IN (SELECT job FROM gone)`, ids)
}

// mine ends each of a worker's statements. A job that is taken from a worker gets
// a new River job, so nothing that the old one does after that can touch it.
const mine = ` WHERE id = $1 AND job = $2 AND finished IS NULL`

// take begins a try, and returns what earlier ones have spent.
func (d *Database) take(ctx context.Context, id string, job int64, worker string) (payload []byte, spent parcel.Cost, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	err = d.pool.QueryRow(ctx, `UPDATE assay.parcels SET worker = $3, tries = tries + 1, renewed = now()`+mine+` RETURNING payload, tokens, usd`, id, job, worker).
		Scan(&payload, &spent.Tokens, &spent.USD)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, spent, errTaken
	}
	return payload, spent, d.explain(err)
}

func (d *Database) finish(ctx context.Context, id string, job int64, result []byte, refusal string, spent parcel.Cost) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	done, err := d.pool.Exec(ctx, `UPDATE assay.parcels SET finished = now(), payload = NULL, result = $3, refusal = $4, tokens = $5, usd = $6`+mine,
		id, job, result, refusal, spent.Tokens, spent.USD)
	if err == nil && done.RowsAffected() == 0 {
		return errTaken
	}
	return d.explain(err)
}

// renew extends the leases of some River jobs, and returns those that still have one.
func (d *Database) renew(ctx context.Context, jobs []int64) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	rows, _ := d.pool.Query(ctx, `UPDATE assay.parcels SET renewed = now() WHERE job = ANY($1) AND finished IS NULL RETURNING job`, jobs)
	held, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	return held, d.explain(err)
}

// rescue queues again each job that neither waits nor has a lease, and gives up those that have had their tries.
func (d *Database) rescue(ctx context.Context) (rescued int, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	type orphan struct {
		ID, Model string
		Tries     int
	}
	err = pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
		// A worker that freezes here must not keep the rows from the others.
		if _, err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d`, lease.Milliseconds())); err != nil {
			return err
		}
		const inHand = `SELECT FROM assay.river_job j WHERE j.id = p.job AND (state = 'available' OR state = 'running' AND greatest(attempted_at, renewed) > now() - $1::interval)`
		rows, _ := tx.Query(ctx, `SELECT id FROM assay.parcels p WHERE finished IS NULL AND NOT EXISTS (`+inHand+`) FOR UPDATE SKIP LOCKED`, lease)
		suspects, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil || len(suspects) == 0 {
			return err
		}
		// The query that locked them may have been too early to see another worker's rescue.
		rows, _ = tx.Query(ctx, `SELECT id, model, tries FROM assay.parcels p WHERE id = ANY($2) AND NOT EXISTS (`+inHand+`)`, lease, suspects)
		orphans, err := pgx.CollectRows(rows, pgx.RowToStructByPos[orphan])
		for i := 0; i < len(orphans) && err == nil; i++ {
			o := orphans[i]
			if o.Tries >= maxTries {
				_, err = tx.Exec(ctx, `UPDATE assay.parcels SET finished = now(), payload = NULL, refusal = $2 WHERE id = $1`, o.ID, fmt.Sprintf("%d workers in a row were lost while they did it", o.Tries))
				continue
			}
			var job int64
			if job, err = d.enqueue(ctx, tx, o.ID, o.Model); err == nil {
				_, err = tx.Exec(ctx, `UPDATE assay.parcels SET job = $2 WHERE id = $1`, o.ID, job)
			}
			rescued++
		}
		return err
	})
	return rescued, d.explain(err)
}

// tidy removes what nobody will come for.
func (d *Database) tidy(ctx context.Context) error {
	return d.exec(ctx, `WITH workers AS (DELETE FROM assay.workers WHERE seen < now() - interval '1 hour'),
		parcels AS (DELETE FROM assay.parcels WHERE coalesce(finished, renewed, sent) < now() - $1::interval)
		DELETE FROM assay.river_job j WHERE NOT EXISTS (SELECT FROM assay.parcels WHERE job = j.id)`, keepFor)
}
