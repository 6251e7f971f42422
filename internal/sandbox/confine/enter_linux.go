package confine

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Plan is what Enter is to do.
type Plan struct {
	Rules      Rules
	Namespaces bool // the process was started with Attributes
}

// Enter confines this process for good and replaces it with a new run of its
// own executable. Capabilities, Landlock and seccomp belong to a thread, and
// only exec gives every thread the same. It returns only if something failed.
func Enter(plan Plan, args []string) error {
	runtime.LockOSThread()
	if plan.Namespaces {
		if os.Getpid() != 1 {
			return fmt.Errorf("process %d is not in namespaces of its own", os.Getpid())
		}
		if err := buildMounts(plan.Rules); err != nil {
			return err
		}
		if plan.Rules.NoNetwork {
			if err := raiseLoopback(); err != nil {
				return fmt.Errorf("cannot bring up loopback: %w", err)
			}
		}
	}
	// A descriptor that Assay itself inherited would lead past every limit.
	// Only a kernel too old for the rest lacks this call.
	_ = unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("cannot drop privileges: %w", err)
	}
	if err := landlock(plan); err != nil {
		return fmt.Errorf("cannot apply Landlock: %w", err)
	}
	if plan.Rules.NoNetwork {
		if err := filterSockets(plan.Namespaces); err != nil {
			return fmt.Errorf("cannot filter sockets: %w", err)
		}
	}
	return syscall.Exec("/proc/self/exe", args, os.Environ())
}

// Attributes start a process in new namespaces, under the ids that it has now,
// and with the capabilities that Enter needs there.
func Attributes(rules Rules) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: identity(os.Geteuid(), "/proc/self/uid_map", unix.CAP_SETUID),
		GidMappings: identity(os.Getegid(), "/proc/self/gid_map", unix.CAP_SETGID),
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_RESOURCE, unix.CAP_SETPCAP},
	}
	if rules.NoNetwork {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	return attributes
}

// identity maps every id to itself if this process may, and else just its own.
func identity(own int, table string, capability int) []syscall.SysProcIDMap {
	var ranges []syscall.SysProcIDMap
	if held, err := capabilities(); err == nil && held&(1<<capability) != 0 {
		data, _ := os.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			var first, outside, size int
			if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
				ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
			}
		}
	}
	if ranges == nil {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	return ranges
}

// capabilities returns the first 32 of those in effect.
func capabilities() (uint32, error) {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return sets[0].Effective, err
}

// dropPrivileges leaves no capability, except that root keeps the three that
// let it work on other users' files. They lift file modes, on which no part of
// the sandbox rests, and do nothing against a mount or Landlock.
func dropPrivileges() error {
	kept, err := capabilities()
	if err != nil {
		return err
	}
	if kept &= 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER; os.Geteuid() != 0 {
		kept = 0
	}
	// Outside a namespace this is mostly refused, and no_new_privs does the job.
	for capability := range 64 {
		if kept&(1<<capability) == 0 && unix.Prctl(unix.PR_CAPBSET_DROP, uintptr(capability), 0, 0, 0) != nil {
			break
		}
	}
	sets := [2]unix.CapUserData{{Effective: kept, Permitted: kept}} // none inheritable, hence none ambient
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}

// Shield stops processes of the same user from tracing this one and from
// opening its memory or descriptors through /proc. An exec undoes it.
func Shield() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
