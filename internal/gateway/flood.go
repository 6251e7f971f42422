package gateway

import (
	"maps"
	"sync"
	"time"
)

// flood gives each sender an allowance of messages that fills again within a minute.
type flood struct {
	perMinute int

	mu      sync.Mutex
	senders map[string]allowance
}

type allowance struct {
	full time.Time // when it will be
	told time.Time
}

func newFlood(perMinute int) *flood {
	return &flood{perMinute: perMinute, senders: map[string]allowance{}}
}

// take spends one message, unless there is none left or the sender is barred.
// Then it says how long to wait, and whether to tell them.
func (f *flood) take(sender string, barred bool, now time.Time) (wait time.Duration, tell bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a := f.senders[sender]
	defer func() { f.senders[sender] = a }()
	full := now.Add(max(a.full.Sub(now), 0) + time.Minute/time.Duration(f.perMinute))
	if wait = full.Sub(now) - time.Minute; wait <= 0 && !barred {
		a.full = full
		return 0, false
	}
	if tell = now.Sub(a.told) >= time.Minute; tell {
		a.told = now
	}
	return max(wait, time.Second), tell
}

// forget drops the senders who have been quiet.
func (f *flood) forget(now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.senders, func(_ string, a allowance) bool { return a.full.Before(now) && now.Sub(a.told) > time.Minute })
}
