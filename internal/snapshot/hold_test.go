package snapshot

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func (r *rig) walked(id ID) (files []string, err error) {
	err = r.Walk(context.Background(), id, func(f File) error {
		var content strings.Builder
		if f.Copy == nil {
			return nil
		}
		err := f.Copy(&content)
		files = append(files, f.Path+"="+content.String())
		return err
	})
	return files, err
}

func TestAHoldOutlivesPruningLessWhatItOmits(t *testing.T) {
	r := newRig(t, Options{KeepFor: time.Nanosecond})
	r.write("a", "kept", "dir/b", "kept too", "dir/key", "private")
	whole := r.take()
	held, err := r.Hold(t.Context(), "case", []string{"dir/key"}, whole)
	r.must(errors.Join(err, r.Prune()))
	files, err := r.walked(held[0])
	r.must(err)
	r.equal("held", files, "a=kept", "dir/b=kept too")
	if _, err := r.walked(whole); !errors.Is(err, ErrNotFound) || len(r.stored(objectsDir)) != 4 {
		t.Errorf("the whole snapshot gives %v, and %d objects are left", err, len(r.stored(objectsDir)))
	}
	r.must(errors.Join(r.Release("case"), r.Prune()))
	if r.Holds("case") || len(r.stored(objectsDir)) > 0 {
		t.Error("a released hold still keeps something")
	}
}

func TestTheOldestHoldsGiveWayToTheLimits(t *testing.T) {
	for name, opts := range map[string]Options{"count": {Hold: 2}, "size": {HoldBytes: 15_000}} {
		t.Run(name, func(t *testing.T) {
			opts.KeepFor = time.Nanosecond
			r := newRig(t, opts)
			for i, label := range []string{"a", "b", "c"} {
				r.write("file", strings.Repeat(label, 10_000))
				_, err := r.Hold(t.Context(), label, nil, r.take())
				made := time.Now().Add(time.Duration(i-3) * time.Hour)
				r.must(errors.Join(err, os.Chtimes(r.holdPath(label), made, made)))
			}
			if r.must(r.Prune()); r.Holds("a") || !r.Holds("b") || !r.Holds("c") {
				t.Errorf("held: %v", r.stored(holdsDir))
			}
		})
	}
}
