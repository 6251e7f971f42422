package proc

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func allProcesses() []int {
	entries, _ := os.ReadDir("/proc") // without it, only the leader's group is found
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isZombie matters in containers, where often nothing reaps an orphan.
func isZombie(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}

// armLifeline has the kernel send SIGKILL to a process group when the pipe's
// other end closes. That covers Assay and the helper being killed together,
// when neither is left to do it.
func armLifeline(pipe *os.File, group int) {
	fd := pipe.Fd()
	_, _ = unix.FcntlInt(fd, unix.F_SETOWN, -group)
	_, _ = unix.FcntlInt(fd, unix.F_SETSIG, int(unix.SIGKILL))
	_, _ = unix.FcntlInt(fd, unix.F_SETFL, unix.O_ASYNC)
}

func disarmLifeline(pipe *os.File) {
	_, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETFL, 0)
}

// programName leaves out the arguments, which may hold a secret.
func programName(pid int) string {
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
	return string(bytes.TrimSpace(name))
}
