package work

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

type note struct{ Text string }

func (note) Kind() string { return "note" }

type other struct{}

func (other) Kind() string { return "other" }

func open(t *testing.T, path string, do func(context.Context, note) error) *Queue {
	q := New(path)
	t.Cleanup(func() { _ = q.Close() })
	Handle(q, do)
	return q
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ignore(string, error) {}

func TestDrainDoesWhatIsDueOnce(t *testing.T) {
	path, ctx := filepath.Join(t.TempDir(), "work.db"), t.Context()
	var done []string
	q := open(t, path, func(_ context.Context, n note) error { done = append(done, n.Text); return nil })
	must(t, q.Drain(ctx, ignore))
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) > 0 {
		t.Errorf("an empty queue made %v", files)
	}

	soon := time.Now().Add(time.Second)
	must(t, q.Add(ctx, note{"soon"}, soon))
	must(t, q.Add(ctx, note{"later"}, time.Now().Add(time.Hour)))
	must(t, q.Add(ctx, note{"now"}, time.Time{}))
	must(t, q.Add(ctx, note{"now"}, time.Time{}))
	must(t, q.Drain(ctx, ignore))
	time.Sleep(time.Until(soon))
	must(t, q.Add(ctx, note{"now"}, time.Time{})) // its twin has finished
	must(t, q.Drain(ctx, ignore))
	if slices.Sort(done); !slices.Equal(done, []string{"now", "now", "soon"}) {
		t.Errorf("done: %q", done)
	}
}

func TestAJobOfAnUnknownKindWaits(t *testing.T) {
	path, ran := filepath.Join(t.TempDir(), "work.db"), 0
	knows := open(t, path, nil)
	Handle(knows, func(context.Context, other) error { ran++; return nil })
	must(t, knows.Add(t.Context(), other{}, time.Time{}))
	must(t, open(t, path, nil).Drain(t.Context(), ignore))
	if must(t, knows.Drain(t.Context(), ignore)); ran != 1 {
		t.Errorf("it ran %d times", ran)
	}
}

func TestAFailureIsReportedAndTriedLater(t *testing.T) {
	for name, do := range map[string]func(context.Context, note) error{
		"error": func(context.Context, note) error { return errors.New("no luck") },
		"panic": func(context.Context, note) error { panic("no luck") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := open(t, filepath.Join(t.TempDir(), "work.db"), do)
			must(t, q.Add(t.Context(), note{}, time.Time{}))
			failures := 0
			for deadline := time.Now().Add(30 * time.Second); failures < 2; time.Sleep(100 * time.Millisecond) {
				must(t, q.Drain(t.Context(), func(_ string, err error) {
					if err != nil {
						failures++
					}
				}))
				if time.Now().After(deadline) {
					t.Fatalf("%d failures were reported", failures)
				}
			}
		})
	}
}

func TestAStoppedJobGoesOnAndOneProcessWorksAtATime(t *testing.T) {
	path, finished := filepath.Join(t.TempDir(), "work.db"), false
	second := open(t, path, func(context.Context, note) error { finished = true; return nil })
	must(t, second.Add(t.Context(), note{}, time.Time{}))
	for range maxAttempts + 1 {
		ctx, cancel := context.WithCancel(t.Context())
		first := open(t, path, func(ctx context.Context, _ note) error {
			if err := second.Drain(ctx, ignore); !errors.Is(err, ErrBusy) {
				t.Errorf("a second drain: %v", err)
			}
			cancel()
			<-ctx.Done()
			return ctx.Err()
		})
		if err := first.Drain(ctx, ignore); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	if must(t, second.Drain(t.Context(), ignore)); !finished {
		t.Error("the job was lost")
	}
}

func TestManyProcessesMakeTheQueueAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work.db")
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() {
			if err := open(t, path, nil).Add(t.Context(), note{}, time.Time{}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}
