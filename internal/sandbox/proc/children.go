package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The first process of a PID namespace or a container inherits every orphan in
// it, and when it ends the kernel kills them all.

// children are the processes that this one started and waits for itself.
var children struct {
	sync.Mutex
	pids []int
}

func startChild(cmd *exec.Cmd) error {
	children.Lock()
	defer children.Unlock()
	err := cmd.Start()
	if err == nil {
		children.pids = append(children.pids, cmd.Process.Pid)
	}
	return err
}

// awaitChild leaves the outcome in cmd.ProcessState.
func awaitChild(cmd *exec.Cmd) {
	_ = cmd.Wait()
	children.Lock()
	defer children.Unlock()
	children.pids = slices.DeleteFunc(children.pids, func(pid int) bool { return pid == cmd.Process.Pid })
}

// strangers lists the processes that are neither this one nor its own
// children, if this is a first process. The caller holds the lock.
func strangers() []int {
	if os.Getpid() != 1 {
		return nil
	}
	return slices.DeleteFunc(allProcesses(), func(pid int) bool { return pid == 1 || slices.Contains(children.pids, pid) })
}

// ReapOrphans keeps orphans from staying as zombies, if this is a first process.
func ReapOrphans() {
	if os.Getpid() != 1 {
		return
	}
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			children.Lock()
			for _, pid := range strangers() {
				_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) // most are alive, or not ours
			}
			children.Unlock()
		}
	}()
}

// Alone reports whether this is a first process with no other beside it.
func Alone() bool { return os.Getpid() == 1 && len(allProcesses()) == 1 }

// Orphan is a process that outlived its command and cannot outlive this one.
type Orphan struct {
	PID, Session int
	Program      string
}

func liveOrphans() []Orphan {
	children.Lock()
	defer children.Unlock()
	var orphans []Orphan
	for _, pid := range strangers() {
		if session, err := unix.Getsid(pid); err == nil && !isZombie(pid) {
			orphans = append(orphans, Orphan{PID: pid, Session: session, Program: programName(pid)})
		}
	}
	return orphans
}

// StopOrphans gives orphans a chance to tidy up, and returns them. A process
// that is not a first process has none.
func StopOrphans(grace time.Duration) []Orphan {
	orphans := liveOrphans()
	for _, orphan := range orphans {
		_ = unix.Kill(orphan.PID, unix.SIGTERM)
	}
	for deadline := time.Now().Add(grace); len(liveOrphans()) > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	return orphans
}
