// Package idle keeps a process that mostly waits cheap.
package idle

import (
	"runtime/debug"
	"time"
)

// Next fires at the next multiple of period on the wall clock. Loops that poll with it wake
// together, and waking costs more than their polls do.
func Next(period time.Duration) <-chan time.Time {
	now := time.Now()
	return time.After(now.Truncate(period).Add(period).Sub(now))
}

// Shrink gives back what a burst of work needed: the free heap, which the collector would keep for minutes, and the code.
func Shrink() {
	debug.FreeOSMemory()
	UnmapCode()
}
