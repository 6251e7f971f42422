package main

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/bench/stage"
)

const clockTick = 10 * time.Millisecond // Linux's USER_HZ

// usage is what a process tree holds, in MiB, and has spent.
type usage struct {
	private      float64 // pages that only one process maps
	anonymous    float64 // those that no file backs, so the kernel cannot drop them
	proportional float64 // also the pages that the tree's processes share, which private leaves out
	processes    int
	cpu          time.Duration // with that of children that have ended
}

// treeUsage reads proc. clock gives a process's own CPU time, which proc has only in ticks.
func treeUsage(proc fs.FS, root int, clock func(pid int) (time.Duration, error)) (u usage, err error) {
	tree, err := stage.Tree(proc, root)
	for _, process := range tree {
		own, err := clock(process.PID)
		if err != nil {
			return u, err
		}
		stat, err := fs.ReadFile(proc, fmt.Sprint(process.PID, "/stat"))
		if err != nil {
			return u, err
		}
		u.cpu += own + reapedCPU(string(stat))
		if stage.Field(process.Status, "VmHWM") == 0 {
			continue // a zombie
		}
		rollup, err := fs.ReadFile(proc, fmt.Sprint(process.PID, "/smaps_rollup"))
		if err != nil {
			return u, err
		}
		mib := func(name string) float64 { return float64(stage.Field(rollup, name)) / 1024 }
		u.private += mib("Private_Clean") + mib("Private_Dirty")
		u.anonymous += mib("Pss_Anon")
		u.proportional += mib("Pss")
		u.processes++
	}
	return u, err
}

// reapedCPU adds cutime and cstime. The name before them may hold spaces and brackets.
func reapedCPU(stat string) (total time.Duration) {
	for _, field := range strings.Fields(stat[strings.LastIndex(stat, ")")+1:])[13:15] {
		ticks, _ := strconv.Atoi(field)
		total += time.Duration(ticks) * clockTick
	}
	return total
}
