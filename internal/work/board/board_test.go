package board

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func fresh(t *testing.T) *Store { return open(t, filepath.Join(t.TempDir(), "board.db")) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func add(s *Store, check string, parents ...string) string {
	return must(s.Create(Task{Spec: Spec{Title: "a task", Check: check}, Parents: parents})).ID
}

func gives(green bool, verdict journal.CheckVerdict) Checker {
	return func(_ context.Context, task Task) (*journal.Check, error) {
		return &journal.Check{Command: task.Check, Green: green, Verdict: verdict}, nil
	}
}

func wantStatus(t *testing.T, s *Store, id string, want Status) {
	t.Helper()
	if got := must(s.Get(id)).Status; got != want {
		t.Errorf("%s is %s, want %s", id, got, want)
	}
}

func TestNoSequenceOfChangesBreaksTheBoard(t *testing.T) {
	s, random := fresh(t), rand.New(rand.NewPCG(1, 2))
	ids := []string{add(s, "")}
	pick := func() string { return ids[random.IntN(len(ids))] }
	for range 400 {
		var err error
		switch random.IntN(9) {
		case 0:
			ids = append(ids, add(s, []string{"", "false"}[random.IntN(2)], pick()))
		case 1, 2, 3:
			_, err = s.Link(pick(), pick(), "")
		case 4:
			_, err = s.Unlink(pick(), pick(), "")
		case 5:
			_, err = s.Claim(pick(), "w", time.Hour)
		case 6:
			_, err = s.Complete(t.Context(), pick(), Completion{Overrule: true}, gives(false, ""))
		default:
			_, err = s.Move(pick(), []Move{Block, Schedule, Unblock, Unblock, Promote, Promote, Reclaim, Archive}[random.IntN(8)], "", "")
		}
		if _, ours := errors.AsType[*Error](err); err != nil && !ours {
			t.Fatal(err)
		}
		tasks := map[string]Task{}
		for _, task := range must(s.List(Filter{Archived: true})) {
			tasks[task.ID] = task
		}
		for _, task := range tasks {
			waits := slices.ContainsFunc(task.Parents, func(id string) bool { return !tasks[id].letsChildrenGo() })
			if task.Status == Ready && waits || task.Status == Todo && !waits || task.Status == Done && task.Check != "" || (task.Status == Running) != (task.Claim != nil) {
				t.Fatalf("waits=%v: %+v", waits, task)
			}
		}
		for before := -1; before != len(tasks); { // only a cycle survives taking away what has no parent left
			before = len(tasks)
			for id, task := range tasks {
				if !slices.ContainsFunc(task.Parents, func(id string) bool { return tasks[id].ID != "" }) {
					delete(tasks, id)
				}
			}
		}
		if len(tasks) > 0 {
			t.Fatalf("a cycle: %v", tasks)
		}
	}
}

func TestRacersClaimEachTaskOnceAndLoseNoWriteToANote(t *testing.T) {
	const racers, tasks = 4, 15
	path := filepath.Join(t.TempDir(), "board.db")
	s := open(t, path)
	var ids []string
	for range tasks {
		ids = append(ids, add(s, ""))
	}
	var group sync.WaitGroup
	for i := range racers {
		own := open(t, path)
		group.Go(func() {
			for _, id := range ids {
				if _, err := own.Claim(id, fmt.Sprint(i), time.Hour); errors.Is(err, ErrConflict) {
					continue
				}
				for err := ErrConflict; errors.Is(err, ErrConflict); {
					note := must(own.Note("", "count"))
					count, _ := strconv.Atoi(note.Text)
					note.Text = strconv.Itoa(count + 1)
					_, err = own.SetNote("", note)
				}
			}
		})
	}
	group.Wait()
	if note := must(s.Note("", "count")); note.Text != strconv.Itoa(tasks) || note.Version != tasks {
		t.Errorf("%d tasks gave %+v", tasks, note)
	}
	if _, err := s.SetNote("", Note{Name: "count", Version: tasks - 1}); !errors.Is(err, ErrConflict) {
		t.Errorf("a stale write gave %v", err)
	}
}

func TestALostLeaseFencesItsWorkerOut(t *testing.T) {
	s, now := fresh(t), time.Now()
	s.now = func() time.Time { return now }
	id := add(s, "")
	must(s.Claim(id, "slow", time.Minute))
	now = now.Add(50 * time.Second)
	must(0, s.Renew(id, 1, time.Minute))
	now = now.Add(50 * time.Second)
	if _, err := s.Claim(id, "early", time.Minute); !errors.Is(err, ErrConflict) {
		t.Fatalf("a renewed lease was taken: %v", err)
	}
	now = now.Add(time.Minute)
	must(s.Claim(id, "next", time.Minute))

	_, late := s.Complete(t.Context(), id, Completion{Run: 1, Result: "late"}, nil)
	_, ended := s.End(id, 1, Stuck, "", "")
	_, stranger := s.Complete(t.Context(), id, Completion{}, nil)
	must(s.Complete(t.Context(), id, Completion{Run: 2, Result: "right"}, nil))
	_, twice := s.Complete(t.Context(), id, Completion{Run: 2, Result: "again"}, nil)
	for i, err := range []error{late, ended, stranger, twice, s.Renew(id, 1, time.Minute)} {
		if !errors.Is(err, ErrConflict) {
			t.Errorf("write %d gave %v", i, err)
		}
	}
	if task := must(s.Get(id)); task.Result != "right" {
		t.Errorf("got %+v", task)
	}

	id = add(s, "")
	for _, want := range []Status{Ready, Blocked} {
		must(s.Claim(id, "dies", time.Minute))
		must(s.Reap(func(t Task) bool { return t.Claim.Worker == "dies" }))
		wantStatus(t, s, id, want)
	}
}

func TestOnlyAGreenCheckLeadsOn(t *testing.T) {
	s := fresh(t)
	id := add(s, "make test")
	child := add(s, "", id)
	for _, check := range []Checker{gives(false, ""), gives(true, journal.CheckAltered)} {
		if _, err := s.Complete(t.Context(), id, Completion{Overrule: true}, check); !errors.Is(err, ErrRed) {
			t.Errorf("got %v", err)
		}
	}
	_, err := s.Complete(t.Context(), id, Completion{}, func(ctx context.Context, task Task) (*journal.Check, error) {
		must(s.Edit(id, "", func(spec *Spec) error { spec.Check = "make harder"; return nil }))
		return gives(true, "")(ctx, task)
	})
	if !errors.Is(err, ErrConflict) {
		t.Errorf("a check that was replaced while it ran gave %v", err)
	}
	wantStatus(t, s, child, Todo)
	must(s.Complete(t.Context(), id, Completion{}, gives(true, journal.CheckPass)))
	must(s.Move(id, Archive, "", ""))
	wantStatus(t, s, child, Ready)

	id = add(s, "make test")
	child = add(s, "", id)
	must(s.Move(id, Archive, "", ""))
	wantStatus(t, s, child, Todo)
	must(0, s.Delete(id))
	wantStatus(t, s, child, Ready)
}

func TestAHeldTaskFollowsItsOriginal(t *testing.T) {
	s := fresh(t)
	task := func(id string, status Status, parents ...string) Foreign {
		return Foreign{Task: Task{ID: id, Status: status, Parents: parents, Spec: Spec{Title: id, Workspace: Scratch}}}
	}
	theirs := []Foreign{task("t_a", Ready, "t_b"), task("t_b", Todo, "t_a", "t_gone"), task("../x", Ready), task("t_d", Ready), task("t_e", Ready)}
	if done := must(s.Adopt("default", theirs, Preview)); done.Added != 5 || len(done.Unlinked) != 2 || len(must(s.List(Filter{}))) != 0 {
		t.Fatalf("preview: %+v", done)
	}
	must(s.Adopt("default", theirs, Hold))
	if _, err := s.Claim("t_b", "w", time.Hour); err == nil || !strings.Contains(err.Error(), "--cutover") {
		t.Errorf("claiming a held task gave %v", err)
	}
	must(s.Move("t_d", Archive, "", ""))
	must(0, s.Delete("t_d"))
	if done := must(s.Adopt("default", theirs, Hold)); done.Added+done.Updated != 0 || done.Held != 4 {
		t.Errorf("again: %+v", done)
	}

	theirs[1] = task("t_b", Done)
	theirs[1].Comments = []Event{{Text: "finished there"}}
	for range 2 {
		must(s.Adopt("default", theirs[:4], Release)) // t_e has been deleted there
	}
	wantStatus(t, s, "t_b", Done)
	must(s.Claim("t_a", "w", time.Hour))
	all := must(s.List(Filter{}))
	if len(all) != 4 || !must(s.Get("t_e")).Held || len(must(s.Detail("t_b")).Events) != 1 || !strings.HasPrefix(all[2].ID, "t_") {
		t.Errorf("got %+v", all)
	}
}
