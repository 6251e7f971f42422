package main

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// memory is the peak resident size of a process tree, in MiB.
type memory struct {
	largest float64
	sum     float64 // counts a shared page once for each process that uses it
}

// treeMemory reads from proc the high-water marks of root and its living
// descendants. The figure from wait4 will not do: a child inherits its parent's.
func treeMemory(proc fs.FS, root int) (memory, error) {
	paths, err := fs.Glob(proc, "[0-9]*/status")
	if err != nil {
		return memory{}, err
	}
	children, peaks := map[int][]int{}, map[int]float64{}
	for _, path := range paths {
		status, err := fs.ReadFile(proc, path)
		if err != nil {
			continue // the process has ended
		}
		pid, parent := statusField(status, "Pid"), statusField(status, "PPid")
		children[parent] = append(children[parent], pid)
		peaks[pid] = float64(statusField(status, "VmHWM")) / 1024
	}
	if peaks[root] == 0 {
		return memory{}, fmt.Errorf("/proc has no VmHWM for process %d", root)
	}

	var m memory
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		m.largest = max(m.largest, peaks[queue[0]])
		m.sum += peaks[queue[0]]
	}
	return m, nil
}

// statusField returns 0 for a missing field: a zombie has no memory lines.
func statusField(status []byte, name string) int {
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(line, "kB")))
	return n
}
