package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// cpuClock reads the clock that clock_getcpuclockid names.
func cpuClock(pid int) (time.Duration, error) {
	var spent unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|2), &spent)
	return time.Duration(spent.Nano()), err
}
