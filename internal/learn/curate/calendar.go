package curate

import (
	"slices"
	"time"
)

// The schedule of runs that nobody asks for.
const (
	Interval = 7 * 24 * time.Hour
	Pause    = 2 * time.Hour
)

// Calendar is the curator's clock. It counts only the days on which the agent
// was used, so a holiday ages no skill, and neither does the time before records began.
type Calendar struct {
	now  time.Time
	days []int // sorted
}

// NewCalendar takes the moments of use, in any order. Those after now are not known yet.
func NewCalendar(uses []time.Time, now time.Time) Calendar {
	c := Calendar{now: now}
	for _, use := range uses {
		if !use.After(now) {
			c.days = append(c.days, c.day(use))
		}
	}
	slices.Sort(c.days)
	c.days = slices.Compact(c.days)
	return c
}

// Ahead is the calendar at a later date, if every day after the last recorded one is a day of use.
func (c Calendar) Ahead(date time.Time) Calendar {
	last := c.day(c.now)
	if len(c.days) > 0 {
		last = c.days[len(c.days)-1]
	}
	ahead := Calendar{now: date.In(c.now.Location()), days: slices.Clone(c.days)}
	for day := last + 1; day <= c.day(date); day++ {
		ahead.days = append(ahead.days, day)
	}
	return ahead
}

// Now is the moment that the calendar ends at.
func (c Calendar) Now() time.Time { return c.now }

// Days is how many days of use it holds.
func (c Calendar) Days() int { return len(c.days) }

// Since counts the days of use after the day of a moment.
func (c Calendar) Since(moment time.Time) int {
	first, _ := slices.BinarySearch(c.days, c.day(moment)+1)
	return len(c.days) - first
}

func (c Calendar) day(moment time.Time) int {
	year, month, day := moment.In(c.now.Location()).Date()
	return int(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60))
}

// Due reports whether a week has passed since the last run, and a pause has
// lasted until then or later. The moments of use are in order. A pause that has
// just ended counts, since without a daemon nothing runs during one.
func Due(lastRun time.Time, uses []time.Time, now time.Time) bool {
	for i, use := range uses {
		next := now
		if i+1 < len(uses) {
			next = uses[i+1]
		}
		if next.Sub(use) >= Pause && next.Sub(lastRun) >= Interval {
			return true
		}
	}
	return false
}
