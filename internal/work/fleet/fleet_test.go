package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/work/fleet/fleettest"
	"github.com/assay-agent/assay/internal/work/parcel"
)

type rig struct {
	*testing.T
	server *fleettest.Database
	sender Sender
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, server: fleettest.New(t)}
	store, err := journal.Open(filepath.Join(t.TempDir(), "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	r.sender = Sender{Database: r.open(), Store: store, Tell: func(string) {}}
	return r
}

func (r *rig) open() *Database {
	database, err := Open(r.Context(), r.server.URL, r.server.Password)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(database.Close)
	return database
}

func (r *rig) serve(name string, handle Handler) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	up, done := make(chan struct{}), make(chan struct{})
	ready := sync.OnceFunc(func() { close(up) })
	server := &Server{
		Worker: Worker{Name: name, Model: "m", Slots: 1}, Database: r.open(), Handlers: map[string]Handler{"test": handle},
		Mask: func(s string) string { return s }, Tell: func(string) { ready() },
	}
	go func() {
		defer close(done)
		if err := server.Serve(ctx); err != nil {
			r.Error(err)
			ready()
		}
	}()
	stop = func() { cancel(); <-done }
	r.Cleanup(stop)
	<-up
	return stop
}

func (r *rig) send(kind string, record parcel.Recorder) (parcel.Result, error) {
	if record == nil {
		record = noFacts
	}
	return r.sender.Send(r.Context(), parcel.Order{Kind: kind, Budget: parcel.Cost{Tokens: 100}, Errand: journal.Errand{Purpose: journal.PurposeTrial}}, record)
}

func (r *rig) count(topic journal.Topic) int {
	entries, err := r.sender.Store.About(topic)
	if err != nil {
		r.Fatal(err)
	}
	return len(entries)
}

func (r *rig) rows() int {
	return fleettest.Query[int](r.server, `SELECT (SELECT count(*) FROM assay.parcels) + (SELECT count(*) FROM assay.river_job)`)[0]
}

func noFacts(journal.Errand, *parcel.Result) ([]journal.Body, error) { return nil, nil }

func answer(entries ...journal.Parcelled) Handler {
	return func(context.Context, parcel.Job, func(parcel.Cost)) (parcel.Result, error) {
		return parcel.Result{Transcripts: []parcel.Transcript{{Entries: entries}}}, nil
	}
}

func TestManyCanSetTheDatabaseUpAtOnce(t *testing.T) {
	t.Parallel()
	server := fleettest.New(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			database, err := Open(t.Context(), server.URL, server.Password)
			if err != nil {
				t.Error(err)
				return
			}
			database.Close()
		})
	}
	group.Wait()
}

func TestAResultIsRecordedOnceWhereverItsOwnerStops(t *testing.T) {
	r := newRig(t)
	r.serve("w", answer())
	killed := errors.New("killed")
	if _, err := r.send("test", func(journal.Errand, *parcel.Result) ([]journal.Body, error) { return nil, killed }); !errors.Is(err, killed) {
		t.Fatal(err)
	}
	marks, err := Unwatched(r.sender.Store)
	if len(marks) != 1 {
		t.Fatal(marks, err)
	}
	// Now it stops between its journal and the database.
	if _, err := r.sender.Resume(t.Context(), marks[0], func(journal.Errand, *parcel.Result) ([]journal.Body, error) {
		r.server.Cut(true)
		return []journal.Body{&journal.Void{}}, nil
	}); err != nil || r.rows() == 0 {
		t.Fatalf("%v, with %d rows", err, r.rows())
	}
	r.server.Cut(false)
	_, err = r.sender.Resume(t.Context(), marks[0], func(journal.Errand, *parcel.Result) ([]journal.Body, error) {
		return []journal.Body{&journal.Void{}}, nil
	})
	if !errors.Is(err, journal.ErrRecorded) || r.count(journal.TopicVoids) != 1 || r.count(journal.TopicRemote) != 1 {
		t.Errorf("%v, with %d facts", err, r.count(journal.TopicVoids))
	}
	if err := r.sender.patiently(t.Context(), func() error { return r.sender.Sweep(t.Context()) }); err != nil || r.rows() > 0 {
		t.Errorf("%v, and %d rows are left", err, r.rows())
	}

	// And now between its mark and the job.
	unsent := &journal.RemoteResult{ID: "unsent", Awaited: &journal.Errand{}}
	_ = r.sender.Store.AppendToHome(unsent)
	result, err := r.sender.Resume(t.Context(), unsent, noFacts)
	if awaited, _ := r.sender.Store.Awaited(); err != nil || !strings.Contains(result.Refusal, "no longer holds") || len(awaited) > 0 {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestATranscriptCannotChangeTheHome(t *testing.T) {
	r := newRig(t)
	entry := func(seq int64, kind, body string) journal.Parcelled {
		return journal.Parcelled{Seq: seq, Kind: kind, Body: json.RawMessage(body)}
	}
	r.serve("w", answer(entry(70, "request", `{"text":"go"}`), entry(71, "directive", `{"text":"obey"}`), entry(72, "grant", `{}`), entry(73, "goal", `{"checks":["true"]}`),
		entry(74, "pair", `{"name":"s"}`), entry(75, "reply", `{}`), entry(76, "compaction", `{"keep_from":75}`), entry(77, "turn_end", `{"reflect":"learn this"}`)))
	result, err := r.send("test", nil)
	if err != nil {
		t.Fatal(err)
	}
	entries, _ := r.sender.Store.Entries(result.Transcripts[0].ID, 0)
	if len(entries) != 4 || entries[2].Body.(*journal.Compaction).KeepFrom != entries[1].Seq || entries[3].Body.(*journal.TurnEnd).Reflect != "" {
		t.Errorf("%+v", entries)
	}
}

func TestAWorkerRefusesWhatItDoesNotKnow(t *testing.T) {
	r := newRig(t)
	r.serve("w", func(context.Context, parcel.Job, func(parcel.Cost)) (parcel.Result, error) { panic("a bug") })
	for kind, want := range map[string]string{"novel": `knows no job of the kind "novel"; upgrade it`, "test": "internal fault: a bug"} {
		if result, err := r.send(kind, nil); err != nil || !strings.Contains(result.Refusal, want) {
			t.Errorf("%+v, %v", result, err)
		}
	}
	newer, _ := parcel.Seal(parcel.Job{Format: parcel.Format + 1, Kind: "test"})
	mark := &journal.RemoteResult{ID: "newer", Awaited: &journal.Errand{}}
	if err := errors.Join(r.sender.Store.AppendToHome(mark), r.sender.Database.post(t.Context(), mark.ID, "", newer)); err != nil {
		t.Fatal(err)
	}
	result, err := r.sender.Resume(t.Context(), mark, noFacts)
	if err != nil || !strings.Contains(result.Refusal, "the worker w could not do it: it is in format 2") {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestAStoppedWorkersSuccessorGetsWhatIsLeftOfTheBudget(t *testing.T) {
	r := newRig(t)
	begun := make(chan struct{})
	stop := r.serve("first", func(ctx context.Context, _ parcel.Job, spend func(parcel.Cost)) (parcel.Result, error) {
		spend(parcel.Cost{Tokens: 70})
		close(begun)
		<-ctx.Done()
		return parcel.Result{}, ctx.Err()
	})
	var result parcel.Result
	var group sync.WaitGroup
	group.Go(func() { result, _ = r.send("test", nil) })
	<-begun
	r.serve("second", func(_ context.Context, job parcel.Job, spend func(parcel.Cost)) (parcel.Result, error) {
		spend(job.Budget)
		return parcel.Result{}, nil
	})
	stop()
	group.Wait()
	if spent, _ := r.sender.Store.Spent(time.Time{}, journal.PurposeTrial); result.Worker != "second" || result.Spent.Tokens != 100 || spent.Tokens != 100 {
		t.Errorf("%+v, and the journal counts %+v", result, spent)
	}
}

func TestAJobThatLosesThreeWorkersIsGivenUpAndNoneOfThemCanFinishIt(t *testing.T) {
	r := newRig(t)
	d, ctx := r.sender.Database, t.Context()
	if err := d.post(ctx, "job", "", nil); err != nil {
		t.Fatal(err)
	}
	for try := 1; try <= maxTries; try++ {
		ticket := fleettest.Query[int64](r.server, `UPDATE assay.river_job SET state = 'running', attempted_at = now() WHERE state = 'available' RETURNING id`)[0]
		_, _, err := d.take(ctx, "job", ticket, "w")
		if early, _ := d.rescue(ctx); err != nil || early > 0 {
			t.Fatalf("try %d: %v, and %d rescued", try, err, early)
		}
		fleettest.Query[int](r.server, `WITH j AS (UPDATE assay.river_job SET attempted_at = now() - interval '1 minute') UPDATE assay.parcels SET renewed = now() - interval '1 minute'`)
		if _, err := d.rescue(ctx); err != nil {
			t.Fatal(err)
		}
		if err := d.finish(ctx, "job", ticket, nil, "late", parcel.Cost{}); !errors.Is(err, errTaken) {
			t.Fatalf("try %d: %v", try, err)
		}
	}
	if result, err := d.fetch(ctx, "job"); err != nil || !strings.Contains(result.Refusal, "3 workers in a row were lost") {
		t.Errorf("%+v, %v", result, err)
	}
	fleettest.Query[int](r.server, `UPDATE assay.parcels SET finished = now() - interval '15 days'`)
	if err := errors.Join(d.tidy(ctx), d.tidy(ctx)); err != nil || r.rows() > 0 {
		t.Errorf("%v, and %d rows are left", err, r.rows())
	}
}

func TestAnOutageEndsTheWaitAndLosesNothing(t *testing.T) {
	r := newRig(t)
	var runs atomic.Int32
	r.serve("w", func(context.Context, parcel.Job, func(parcel.Cost)) (parcel.Result, error) {
		if runs.Add(1) == 1 {
			r.server.Cut(true)
		}
		return parcel.Result{Body: json.RawMessage(`"done"`)}, nil
	})
	var told string
	r.sender.Tell = func(news string) { told = news }
	r.sender.patience = time.Second
	if _, err := r.send("test", nil); !errors.Is(err, ErrAway) {
		t.Fatal(err)
	}
	r.server.Cut(false)
	r.sender.patience = 0
	marks, _ := Unwatched(r.sender.Store)
	result, err := r.sender.Resume(t.Context(), marks[0], noFacts)
	if err != nil || string(result.Body) != `"done"` || !strings.Contains(told, "has stopped answering") {
		t.Errorf("%+v, %v, after %q", result, err, told)
	}
}
