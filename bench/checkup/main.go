// Command checkup times `assay checkup` on generated Hermes homes: one of a heavy user's size, and one of ten times that.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/assay-agent/assay/bench/build"
	"github.com/assay-agent/assay/internal/checkup"
	"github.com/assay-agent/assay/internal/hermes/hermestest"
)

func main() {
	binary := flag.String("assay", "", "a binary to measure, instead of one built from ./cmd/assay")
	homes := flag.String("homes", "", "a folder in which to keep the generated homes for the next run")
	runs := flag.Int("runs", 3, "runs at each size; the median is reported")
	write := flag.Int("write", 0, "only write the home of this many times the heavy size into -homes")
	flag.Parse()
	log.SetFlags(0)
	if *write > 0 {
		if err := hermestest.Generate(homeIn(*homes, *write), sizeAt(*write)); err != nil {
			log.Fatal(err)
		}
	} else if err := run(*binary, *homes, max(1, *runs)); err != nil {
		log.Fatal(err)
	}
}

func sizeAt(times int) hermestest.Size {
	return hermestest.Size{Skills: 272 * times, Messages: 100_000 * times}
}

func homeIn(homes string, times int) string { return filepath.Join(homes, fmt.Sprint("x", times)) }

func run(binary, homes string, runs int) error {
	scratch, err := os.MkdirTemp("", "assay-checkup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if homes = cmp.Or(homes, scratch); binary == "" {
		if binary, err = build.Assay(context.Background(), scratch); err != nil {
			return err
		}
	}
	fmt.Println("| Skills | Messages | state.db, MB | Wall, s | CPU, s | Peak RSS, MiB |\n|---|---|---|---|---|---|")
	for _, times := range []int{1, 10} {
		home, size := homeIn(homes, times), sizeAt(times)
		if _, err := os.Stat(home); err != nil {
			// In a process of its own, since a child's peak RSS starts from its parent's.
			if out, err := exec.Command(os.Args[0], "-homes", homes, "-write", fmt.Sprint(times)).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
		}
		var wall, cpu, rss []float64
		for range runs {
			took, usage, err := measure(binary, home, size)
			if err != nil {
				return err
			}
			wall, rss = append(wall, took.Seconds()), append(rss, mebibytes(usage.Maxrss))
			cpu = append(cpu, time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds())
		}
		state, err := os.Stat(filepath.Join(home, "state.db"))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s | %d | %.1f | %.1f | %.0f |\n", checkup.Number(size.Skills), checkup.Number(size.Messages), state.Size()/1e6, median(wall), median(cpu), slices.Max(rss))
	}
	return nil
}

// measure fails unless the check-up read all that there is.
func measure(binary, home string, size hermestest.Size) (time.Duration, *syscall.Rusage, error) {
	var out bytes.Buffer
	cmd := exec.Command(binary, "checkup", home, "--json")
	cmd.Stdout, cmd.Stderr = &out, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, nil, err
	}
	took := time.Since(start)
	var report checkup.Report
	if err := json.Unmarshal(out.Bytes(), &report); err != nil {
		return 0, nil, err
	}
	if got := report.Targets[0]; len(got.Skills) != size.Skills || got.History.Messages != size.Messages || got.Counts.High == 0 {
		return 0, nil, fmt.Errorf("the check-up of %s missed something: %s; %s", home, got.Scope(), checkup.Verdict(got.Counts))
	}
	return took, cmd.ProcessState.SysUsage().(*syscall.Rusage), nil
}

func mebibytes(maxRSS int64) float64 {
	if runtime.GOOS == "darwin" {
		return float64(maxRSS) / (1 << 20)
	}
	return float64(maxRSS) / (1 << 10)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
