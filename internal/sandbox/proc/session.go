package proc

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// SignalSession signals every process in a session. The leader's group would
// not be enough: timeout, and any shell with job control, make groups of their own.
func SignalSession(session int, signal syscall.Signal) {
	if session <= 1 {
		return // to kill, these mean our own group and every process
	}
	groups := []int{session}
	for _, pid := range members(session) {
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	for _, group := range groups {
		_ = unix.Kill(-group, signal) // it may have ended already
	}
}

// awaitSession waits for a session to empty. It has to poll, as its processes
// are not our children, but only a command that is being stopped pays for that.
func awaitSession(session int, limit time.Duration) {
	for deadline := time.Now().Add(limit); len(members(session)) > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

func members(session int) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		id, err := unix.Getsid(pid)
		return err != nil || id != session || isZombie(pid)
	})
}
