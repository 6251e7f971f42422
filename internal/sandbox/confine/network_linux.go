package confine

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// filterSockets refuses the sockets that lead out. A network namespace does
// not contain Unix sockets, which have paths, and without one none is safe.
// A connected pair stays allowed, as runtimes use those for pipes.
func filterSockets(ownNetwork bool) error {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return fmt.Errorf("there is no filter for %s", runtime.GOARCH)
	}
	const (
		callAt, archAt, familyAt, typeAt = 0, 4, 16, 24 // in struct seccomp_data

		x32Calls   = 1 << 30
		socketKind = 0xf // the bits of a socket's type that are not flags
		allow      = unix.SECCOMP_RET_ALLOW
		refuse     = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
		unknown    = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	var families code
	if ownNetwork {
		families = slices.Concat(load(familyAt), when(unix.AF_INET, finish(allow)), when(unix.AF_INET6, finish(allow)), when(unix.AF_NETLINK, finish(allow)))
	}
	program := slices.Concat(
		load(archAt),
		when(arch, slices.Concat(
			load(callAt),
			when(unix.SYS_IO_URING_SETUP, finish(unknown)), // it can open sockets too
			when(unix.SYS_SOCKET, slices.Concat(families, finish(refuse))),
			when(unix.SYS_SOCKETPAIR, slices.Concat( // one for datagrams can send to any path
				load(typeAt), mask(socketKind), when(unix.SOCK_STREAM, finish(allow)), when(unix.SOCK_SEQPACKET, finish(allow)), finish(refuse))),
			mask(x32Calls), when(0, finish(allow)),
		)),
		finish(unknown),
	)
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return errno
	}
	return nil
}

// code is a piece of a BPF program, which works on one loaded value.
type code = []unix.SockFilter

func load(offset uint32) code {
	return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}
func mask(bits uint32) code      { return code{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}} }
func finish(verdict uint32) code { return code{{Code: unix.BPF_RET | unix.BPF_K, K: verdict}} }

func when(value uint32, then code) code {
	return append(code{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}
