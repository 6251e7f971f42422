package cron

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// rig is a home with a clock that the test moves.
type rig struct {
	*testing.T
	path string
	now  atomic.Int64
	book Book

	mu        sync.Mutex
	did       []journal.JobRun
	delivered []journal.JobRun
}

func newRig(t *testing.T, start string) *rig {
	r := &rig{T: t, path: filepath.Join(t.TempDir(), "assay.db")}
	r.setClock(start)
	r.book = r.process(nil).Book
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) setClock(to string) {
	at, err := time.Parse(time.RFC3339, to)
	r.check(err)
	r.now.Store(at.UnixNano())
}

func (r *rig) pass(d time.Duration) { r.now.Add(int64(d)) }

// process is a scheduler with a connection of its own. Its runs succeed, unless do says otherwise.
func (r *rig) process(do func(context.Context, *Run)) *Scheduler {
	store, err := journal.Open(r.path)
	r.check(err)
	r.Cleanup(func() { _ = store.Close() })
	store.Clock = func() time.Time { return time.Unix(0, r.now.Load()) }
	note := func(list *[]journal.JobRun, run journal.JobRun) {
		r.mu.Lock()
		defer r.mu.Unlock()
		*list = append(*list, run)
	}
	return &Scheduler{
		Book: Book{Store: store},
		Do: func(ctx context.Context, run *Run) {
			note(&r.did, run.JobRun)
			if run.Status, run.Part, run.Output = journal.RunDone, InAgent, "news"; do != nil {
				do(ctx, run)
			}
		},
		Deliver:   func(_ journal.Job, run journal.JobRun) error { note(&r.delivered, run); return nil },
		Abandoned: func(journal.JobRun) error { return nil },
		Ended:     func(journal.Job, journal.JobRun) {},
	}
}

func (r *rig) edit(ref string, e Edit) Job {
	r.Helper()
	job, err := r.book.Change(ref, func(job *Job) error { return r.book.Apply(job, e) })
	r.check(err)
	return job
}

func (r *rig) add(schedule string) Job {
	r.Helper()
	return r.edit("", Edit{Schedule: &schedule, Zone: new("Europe/Berlin"), Prompt: new("Report."), Deliver: new("irc:#a")})
}

// tick returns the runs that a new process starts now.
func (r *rig) tick() []journal.JobRun {
	r.Helper()
	r.mu.Lock()
	before := len(r.did)
	r.mu.Unlock()
	r.check(r.process(nil).Tick(r.Context()))
	return r.did[before:]
}

func (r *rig) wantRuns(count int) {
	r.Helper()
	if runs := r.tick(); len(runs) != count {
		r.Fatalf("started %+v, want %d runs", runs, count)
	}
}

func (r *rig) wantHistory(job Job, want ...journal.RunStatus) {
	r.Helper()
	runs, err := r.book.Store.JobRuns(job.ID, 100)
	r.check(err)
	var got []journal.RunStatus
	for _, run := range slices.Backward(runs) {
		got = append(got, run.Status)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the runs are %v, want %v", got, want)
	}
}

const noon = "2026-10-20T12:00:00+02:00"

func TestEachDueTimeIsClaimedOnce(t *testing.T) {
	const jobs, rounds = 12, 3
	r := newRig(t, noon)
	for range jobs {
		r.add("every 1h")
	}
	r.wantRuns(0)
	for range rounds {
		r.pass(time.Hour)
		var ticks sync.WaitGroup
		for range 5 {
			s := r.process(nil)
			ticks.Go(func() {
				if err := s.Tick(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		ticks.Wait()
	}
	all, err := r.book.List()
	r.check(err)
	for _, job := range all {
		r.wantHistory(job, slices.Repeat([]journal.RunStatus{journal.RunDone}, rounds)...)
	}
	if len(r.did) != jobs*rounds || len(r.delivered) != jobs*rounds {
		t.Errorf("%d runs and %d deliveries, want %d", len(r.did), len(r.delivered), jobs*rounds)
	}
}

func TestDowntimeIsCaughtUpOnce(t *testing.T) {
	r := newRig(t, noon)
	r.add("0 9 * * *")
	r.setClock("2026-10-24T15:00:00+02:00")
	if runs := r.tick(); len(runs) != 1 || !runs[0].Late || runs[0].Missed != 3 || runs[0].Due.Format(time.RFC3339) != "2026-10-24T09:00:00+02:00" {
		t.Fatalf("caught up with %+v", runs)
	}
	r.wantRuns(0)
	r.setClock("2026-10-25T09:00:20+01:00")
	if runs := r.tick(); len(runs) != 1 || runs[0].Late || runs[0].Missed != 0 {
		t.Fatalf("went on with %+v", runs)
	}
	r.setClock("2026-10-25T08:59:00+01:00") // the clock is set back
	r.wantRuns(0)
	r.pass(2 * time.Minute)
	r.wantRuns(0)

	r.add("every 1m")
	r.pass(5 * 365 * 24 * time.Hour)
	r.wantRuns(2)
	r.wantRuns(0)
}

func TestClockChangesRunAJobOnce(t *testing.T) {
	for start, want := range map[string]string{"2026-10-25T00:00:00+02:00": "2026-10-25T02:30:00+02:00", "2027-03-28T00:00:00+01:00": "2027-03-28T03:00:00+02:00"} {
		r := newRig(t, start)
		r.add("30 2 * * *")
		for range 12 {
			r.pass(30 * time.Minute)
			r.tick()
		}
		if len(r.did) != 1 || r.did[0].Due.Format(time.RFC3339) != want || r.did[0].Late {
			t.Errorf("ran %+v, want once at %s", r.did, want)
		}
	}
}

func TestLimitedAndHeldJobs(t *testing.T) {
	r := newRig(t, noon)
	once, twice, paused, imported := r.add("in 30m"), r.add("every 1h"), r.add("every 1h"), r.add("every 1h")
	r.edit(twice.ID, Edit{Repeat: new(2)})
	paused.Pause()
	imported.Hold = journal.HoldCutover
	r.check(errors.Join(r.book.Put(paused.Job), r.book.Put(imported.Job)))
	_, err := r.process(nil).RunNow(t.Context(), twice.ID) // which does not count
	r.check(err)
	for _, count := range []int{2, 1, 0, 0} {
		r.pass(time.Hour)
		r.wantRuns(count)
	}
	for _, job := range []Job{once, twice} {
		if job, err := r.book.Find(job.ID); err != nil || !job.Finished || job.Enabled {
			t.Errorf("%+v is not finished (%v)", job, err)
		}
	}

	// Nothing is owed for the time in which a job was not to run.
	_, err = r.book.Change(paused.ID, func(job *Job) error { job.Resume(r.book.Store.Now()); return nil })
	r.check(err)
	r.edit(twice.ID, Edit{Repeat: new(1)})
	r.edit(once.ID, Edit{Schedule: new("in 1h")})
	for _, count := range []int{0, 3, 1} {
		r.wantRuns(count)
		r.pass(time.Hour)
	}
}

func TestATimeIsSkippedWhileTheJobRuns(t *testing.T) {
	r := newRig(t, noon)
	job := r.add("every 1m")
	r.pass(time.Minute)
	r.check(r.process(func(ctx context.Context, _ *Run) {
		r.pass(time.Minute)
		other := r.process(nil)
		if err := other.Tick(ctx); err != nil {
			t.Error(err)
		}
		if _, err := other.RunNow(ctx, job.ID); err == nil || !strings.Contains(err.Error(), "running already") {
			t.Errorf("a run by hand beside it gave %v", err)
		}
	}).Tick(t.Context()))
	r.wantRuns(0)
	r.wantHistory(job, journal.RunDone, journal.RunSkipped)
}

func TestAFailureAlertsOnce(t *testing.T) {
	r := newRig(t, noon)
	job := r.edit(r.add("every 1h").ID, Edit{FailureDeliver: new("irc:#alerts")})
	for i, step := range []struct {
		status      journal.RunStatus
		part, alert string
	}{
		{journal.RunFailed, InAgent, "failed"},
		{journal.RunHalted, InAgent, ""},
		{journal.RunSilent, InScript, ""}, // which shows nothing of the model
		{journal.RunFailed, InAgent, ""},
		{journal.RunFailed, InScript, "failed"},
		{journal.RunSilent, InScript, "works again, after 4 failed runs"},
		{journal.RunSilent, InAgent, ""},
		{journal.RunCheckFailed, InAgent, "failed"},
	} {
		r.delivered = nil
		run, err := r.process(func(_ context.Context, run *Run) { run.Status, run.Part, run.Output = step.status, step.part, "" }).RunNow(t.Context(), job.ID)
		r.check(err)
		sent := len(r.delivered) == 1 && slices.Equal(run.AlertTo, []string{"irc:#alerts"}) && len(run.OutputTo) == 0
		if !strings.Contains(run.Alert, step.alert) || sent != (step.alert != "") {
			t.Errorf("step %d: the alert is %q, want %q; delivered %+v", i, run.Alert, step.alert, r.delivered)
		}
	}
}

func TestAResultOutlivesAFailureToQueueIt(t *testing.T) {
	r := newRig(t, noon)
	job := r.add("in 1h")
	r.pass(time.Hour)
	broken := r.process(nil)
	broken.Deliver = func(journal.Job, journal.JobRun) error { return errors.New("the disk is full") }
	if err := broken.Tick(t.Context()); err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Fatalf("the tick gave %v", err)
	}
	r.wantRuns(0)
	r.wantRuns(0)
	r.wantHistory(job, journal.RunDone)
	if len(r.delivered) != 1 || r.delivered[0].Number != 1 {
		t.Errorf("delivered %+v", r.delivered)
	}
}

func TestAFaultEndsOneRunOnly(t *testing.T) {
	r := newRig(t, noon)
	bad, good := r.add("in 1h"), r.add("in 1h")
	r.pass(time.Hour)
	r.check(r.process(func(_ context.Context, run *Run) {
		if run.Job.ID == bad.ID {
			panic("broken")
		}
	}).Tick(t.Context()))
	r.wantHistory(bad, journal.RunFailed)
	r.wantHistory(good, journal.RunDone)
}

func TestServeTakesUpNewJobsAFewAtOnce(t *testing.T) {
	r := newRig(t, noon)
	ctx, stop := context.WithCancel(t.Context())
	started := make(chan struct{}, 2*AtOnce)
	s := r.process(func(ctx context.Context, run *Run) {
		started <- struct{}{}
		<-ctx.Done()
		run.Fail(ctx.Err())
	})
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(ctx, func(err error) { t.Error(err) }) })
	for range AtOnce + 2 {
		r.add("in 1h")
	}
	r.pass(time.Hour) // as after a suspend, which no timer notices
	for range AtOnce {
		<-started
	}
	stop()
	serving.Wait()
	if len(r.did) != AtOnce || len(r.delivered) != AtOnce || r.delivered[0].Status != journal.RunInterrupted {
		t.Fatalf("started %d runs, and delivered %+v", len(r.did), r.delivered)
	}
	r.wantRuns(2)
}

func TestWhatCountsAsNoNews(t *testing.T) {
	for answer, silent := range map[string]bool{
		"[SILENT]": true, " [silent]\n": true, "[SILENT] No change.": true, "Two were filtered.\n\n[SILENT]": true, "NO_REPLY": true, "no  reply": true, "SILENT\r\nAll well.": true,
		"": false, "I would stay [SILENT], but the disk is full.": false, "Silent retry succeeded": false, "a\n[SILENT]\nb": false,
	} {
		if IsSilent(answer) != silent {
			t.Errorf("IsSilent(%q) is not %t", answer, silent)
		}
	}
	for output, news := range map[string]bool{
		"": false, " \n": false, `{"wakeAgent": false}`: false, "looked\n{\"wakeAgent\":false}\n\n": false,
		`{"wakeAgent": true}`: true, `{"wakeAgent": 0}`: true, `{"wakeAgent": null}`: true, "{}": true, "false": true, "{\"wakeAgent\":false}\nbut": true,
	} {
		if HasNews(output) != news {
			t.Errorf("HasNews(%q) is not %t", output, news)
		}
	}
}

// BenchmarkIdleLook is one of the scheduler's looks at a full book in which nothing is due.
func BenchmarkIdleLook(b *testing.B) {
	store, err := journal.Open(filepath.Join(b.TempDir(), "assay.db"))
	for i := 0; i < MaxJobs && err == nil; i++ {
		err = store.AppendToHome(&journal.Job{ID: strconv.Itoa(i), Schedule: "@yearly", Zone: "UTC", Since: time.Now()})
	}
	s := &Scheduler{Book: Book{Store: store}}
	if err != nil || s.refresh() != nil {
		b.Fatal(err)
	}
	defer store.Close()
	for b.Loop() {
		if err := s.Tick(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}

func TestOldRunsThatLeftNothingAreForgotten(t *testing.T) {
	r := newRig(t, "2026-06-01T00:00:00Z")
	job := r.add("every 1m")
	scheduler := r.process(func(_ context.Context, run *Run) {
		switch run.Number {
		case 10: // has output
		case 20:
			run.Status, run.Output, run.Conversation = journal.RunSilent, "", "woken"
		case 30: // alerts, and so does the next
			run.Output = ""
			run.Fail(errors.New("broken"))
		default:
			run.Status, run.Output = journal.RunSilent, ""
		}
	})
	for range keptRuns + forgetEvery {
		r.pass(time.Minute)
		r.check(scheduler.Tick(t.Context()))
	}
	runs, err := r.book.Store.JobRuns(job.ID, 2*keptRuns)
	r.check(err)
	var old []int
	for _, run := range runs[keptRuns:] {
		old = append(old, run.Number)
	}
	if runs[0].Number != keptRuns+forgetEvery || !slices.Equal(old, []int{31, 30, 20, 10}) {
		t.Errorf("the newest run is %d, and of the old ones %v are kept", runs[0].Number, old)
	}
}
