//go:build !linux

package main

import (
	"errors"
	"syscall"
)

var errNeedsLinux = errors.New("this benchmark needs Linux, for network namespaces and /proc")

func newNamespace() (*syscall.SysProcAttr, error) { return nil, errNeedsLinux }

func useLoopbackOnly() error { return errNeedsLinux }
