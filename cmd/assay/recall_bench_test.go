package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// BenchmarkRecall times the whole of `sessions search`, a new process for each
// of LoCoMo's questions. With ASSAY_BENCH_HOMES set, its homes are kept there for the next run.
func BenchmarkRecall(b *testing.B) {
	turns, questions := readLoCoMo(b)
	homes := os.Getenv("ASSAY_BENCH_HOMES")
	if homes == "" {
		homes = b.TempDir()
	}
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			home := filepath.Join(homes, fmt.Sprint(size))
			assay := func(input io.Reader, args ...string) (cpu time.Duration, mebibytes float64) {
				cmd := exec.Command(binary, args...)
				cmd.Stdin, cmd.Env = input, []string{"HOME=" + homes, "ASSAY_HOME=" + home, "ASSAY_KEYRING=off"}
				if result := capture(cmd); result.code != 0 || args[1] == "search" && result.stderr != "" {
					b.Fatalf("%v: %+v", args, result)
				}
				mebibytes = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
				if runtime.GOOS == "darwin" {
					mebibytes /= 1024
				}
				return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), mebibytes
			}
			prepare := func(input io.Reader, args ...string) {
				cpu, peak := assay(input, args...)
				fmt.Printf("%s of %d: %.1f s of processor, %.0f MiB\n", args[1], size, cpu.Seconds(), peak)
			}
			searches := func(b *testing.B) {
				var total, worst time.Duration
				var most float64
				for i := 0; b.Loop(); i++ {
					cpu, peak := assay(nil, "sessions", "search", "--json", "--", questions[i*37%len(questions)].Question)
					total, worst, most = total+cpu, max(worst, cpu), max(most, peak)
				}
				b.ReportMetric(total.Seconds()*1000/float64(b.N), "cpu-ms/op")
				b.ReportMetric(worst.Seconds()*1000, "worst-cpu-ms")
				b.ReportMetric(most, "peak-MiB")
			}
			_ = os.Remove(filepath.Join(home, "config.toml"))
			if _, err := os.Stat(home); err != nil {
				prepare(generatedHistory(turns, size), "sessions", "import", "-")
			}
			b.Run("words", searches)
			if model := os.Getenv("ASSAY_TEST_MODEL2VEC"); model != "" {
				assay(nil, "embeddings", "install", model)
				prepare(nil, "embeddings", "rebuild")
				b.Run("vectors", searches)
			}
		})
	}
}

// generatedHistory joins halves of real turns, so that the questions' words are as
// common as they really are, and adds numbers, so that the vocabulary grows as a real one does.
func generatedHistory(turns []locomoTurn, size int) io.Reader {
	reader, writer := io.Pipe()
	go func() {
		out, random := bufio.NewWriter(writer), rand.New(rand.NewPCG(1, 2))
		encoder, start := json.NewEncoder(out), time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC)
		for i := range size {
			turn := turns[random.IntN(len(turns))]
			first, second := strings.Fields(turn.Text), strings.Fields(turns[random.IntN(len(turns))].Text)
			_ = encoder.Encode(journal.Message{
				Conversation: fmt.Sprint("c", i/40), ID: fmt.Sprint(i % 40), Time: start.Add(time.Duration(i) * time.Minute), Role: "user", Name: turn.Speaker,
				Text: fmt.Sprint(strings.Join(first[:len(first)/2], " "), " ", strings.Join(second[len(second)/2:], " "), " ", random.IntN(size)),
			})
		}
		writer.CloseWithError(out.Flush())
	}()
	return reader
}
