//go:build !linux

package stage

import (
	"errors"
	"syscall"
)

var errNeedsLinux = errors.New("this benchmark needs Linux, for network namespaces and /proc")

func newNamespace() (*syscall.SysProcAttr, error) { return nil, errNeedsLinux }

// UseLoopbackOnly needs Linux.
func UseLoopbackOnly() error { return errNeedsLinux }
