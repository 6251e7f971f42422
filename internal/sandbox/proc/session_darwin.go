package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

func allProcesses() []int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without it, only the leader's group is found
	pids := make([]int, len(table))
	for i := range table {
		pids[i] = int(table[i].Proc.P_pid)
	}
	return pids
}

// isZombie can say no, because launchd reaps orphans at once.
func isZombie(int) bool { return false }

// macOS cannot choose the signal that a closing pipe sends, so it has no lifeline.
func armLifeline(*os.File, int) {}
func disarmLifeline(*os.File)   {}

// programName is never needed, since macOS has no PID namespaces.
func programName(int) string { return "" }
