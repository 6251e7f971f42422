package snapshot

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkRepeat times a snapshot of an unchanged 10,000-file tree and
// `git status` there, in turns, so that load falls on both alike.
func BenchmarkRepeat(b *testing.B) {
	if _, err := exec.LookPath("git"); err != nil {
		b.Skip("git is not installed")
	}
	r := newRig(b, Options{})
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
		cmd.Dir, cmd.Env = r.ws, []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
		r.must(cmd.Run())
	}
	for i := range 10_000 {
		r.write(fmt.Sprintf("area%d/package%d/file%d.go", i/500, i/20, i), strings.Repeat(fmt.Sprintln("line", i), 200))
	}
	time.Sleep(time.Second) // git rereads files as new as its index
	r.settle()
	git("init")
	git("add", ".")
	git("commit", "-m", "all")
	first := timed(func() { r.take() })

	var ours, gits []float64
	for b.Loop() {
		r.Store = Open(r.dir, testKey, Options{})
		ours = append(ours, timed(func() { r.take() }))
		gits = append(gits, timed(func() { git("status") }))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(first, "first-ms")
	b.ReportMetric(median(ours), "repeat-ms")
	b.ReportMetric(median(gits), "git-status-ms")
	b.ReportMetric(median(ours)/median(gits), "ratio")
}

// BenchmarkTiny times a snapshot of three files, one of them just changed.
func BenchmarkTiny(b *testing.B) {
	r := newRig(b, Options{})
	r.write("a", "a", "b", "b")
	var times []float64
	for b.Loop() {
		r.write("c", fmt.Sprint(len(times)))
		r.Store = Open(r.dir, testKey, Options{})
		times = append(times, timed(func() { r.take() }))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times), "ms")
}

// BenchmarkRefuse times the refusal of a workspace with too many files.
func BenchmarkRefuse(b *testing.B) {
	r := newRig(b, Options{})
	for i := range DefaultMaxFiles + 10_000 {
		r.write(fmt.Sprintf("area%d/package%d/file%d", i/500, i/20, i), "")
	}
	for b.Loop() {
		if _, err := r.Take(b.Context(), r.ws); !errors.As(err, new(*TooLargeError)) {
			b.Fatal(err)
		}
	}
}

func timed(f func()) (milliseconds float64) {
	start := time.Now()
	f()
	return time.Since(start).Seconds() * 1000
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
