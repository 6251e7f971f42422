package stage

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// A Process is one entry of /proc.
type Process struct {
	PID    int
	Status []byte
}

// Tree lists root, which must be alive, and its descendants.
func Tree(proc fs.FS, root int) ([]Process, error) {
	paths, err := fs.Glob(proc, "[0-9]*/status")
	if err != nil {
		return nil, err
	}
	var tree []Process
	children := map[int][]Process{}
	for _, path := range paths {
		status, err := fs.ReadFile(proc, path)
		if err != nil {
			continue // the process has ended
		}
		process, parent := Process{Field(status, "Pid"), status}, Field(status, "PPid")
		if children[parent] = append(children[parent], process); process.PID == root && Field(status, "VmHWM") > 0 {
			tree = append(tree, process)
		}
	}
	if tree == nil {
		return nil, fmt.Errorf("process %d is not running", root)
	}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i].PID]...)
	}
	return tree, nil
}

// Field reads a number from a file such as status. It returns 0 for a missing one: a zombie has no memory lines.
func Field(file []byte, name string) int {
	_, rest, _ := strings.Cut(string(file), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(line, "kB")))
	return n
}
