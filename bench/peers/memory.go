package main

import (
	"io/fs"

	"github.com/assay-agent/assay/bench/stage"
)

// memory is the peak resident size of a process tree, in MiB.
type memory struct {
	largest float64
	sum     float64 // counts a shared page once for each process that uses it
}

// treeMemory reads from proc the high-water marks of root and its living
// descendants. The figure from wait4 will not do: a child inherits its parent's.
func treeMemory(proc fs.FS, root int) (memory, error) {
	tree, err := stage.Tree(proc, root)
	var m memory
	for _, process := range tree {
		peak := float64(stage.Field(process.Status, "VmHWM")) / 1024
		m.largest, m.sum = max(m.largest, peak), m.sum+peak
	}
	return m, err
}
