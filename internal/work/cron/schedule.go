package cron

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	expression "github.com/netresearch/go-cron"

	"github.com/assay-agent/assay/internal/text"
)

const (
	maxScheduleBytes = 200
	minInterval      = time.Minute
)

// Forms shows a person or a model how schedules are written.
const Forms = `Write "every 30m", "every monday 9am", "weekdays at 8:30", "0 9 * * 1-5", "in 2h" or "2027-01-15 09:00".`

// Schedule says when a job is due.
type Schedule struct {
	text string
	zone *time.Location

	// One of these is set.
	once     time.Time
	interval time.Duration
	clock    []expression.Schedule // each is read on a clock with no daylight saving

	second time.Duration // within the minute
	hourly bool          // it is due in every hour, and so in one that is repeated too
}

// Parse reads a schedule. now is what "in 30m" and "tomorrow" count from.
func Parse(written string, zone *time.Location, now time.Time) (Schedule, error) {
	s := Schedule{text: strings.Join(strings.Fields(written), " "), zone: zone}
	var err error
	switch {
	case s.text == "":
		return s, errors.New("the schedule is empty")
	case len(s.text) > maxScheduleBytes:
		err = fmt.Errorf("it is longer than %d bytes", maxScheduleBytes)
	case isExpression(s.text):
		err = s.readExpression(s.text)
	default:
		err = s.readWords(now.In(zone))
	}
	if err == nil && s.once.IsZero() && s.Next(now, now).IsZero() {
		err = errors.New("no such day ever comes")
	}
	if err != nil {
		return s, fmt.Errorf("the schedule %q cannot be used: %w", text.Line(s.text, 60), err)
	}
	if !s.once.IsZero() {
		s.text = s.once.In(zone).Format(time.RFC3339)
	}
	return s, nil
}

// String is a form of the schedule that means the same whenever it is read.
func (s Schedule) String() string { return s.text }

func isExpression(s string) bool {
	first, _, _ := strings.Cut(s, " ")
	return s[0] == '@' || s[0] == '*' || strings.Count(s, " ") >= 3 && strings.Trim(first, "0123456789*,-/") == "" && strings.Count(first, "-") < 2+strings.Count(first, ",") &&
		!strings.ContainsAny(strings.Fields(s)[1], "abcdefghijklmnopqrstuvwxyz:")
}

func (s *Schedule) readExpression(expr string) error {
	fields := strings.Fields(strings.ToLower(expr))
	switch {
	case fields[0] == "@every" && len(fields) > 1:
		return s.readInterval(strings.Join(fields[1:], " "))
	case expr[0] == '@':
		s.hourly = fields[0] == "@hourly"
	case len(fields) == 6:
		second, err := strconv.Atoi(fields[5])
		if err != nil || second < 0 || second > 59 {
			return errors.New("a sixth field is the second, as one number from 0 to 59, and comes last")
		}
		fields, s.second = fields[:5], time.Duration(second)*time.Second
		fallthrough
	case len(fields) == 5:
		s.hourly = fields[1] == "*" || fields[1] == "*/1" || fields[1] == "0-23"
	default:
		return fmt.Errorf("it has %s, and needs five: minute, hour, day, month and weekday", text.Count(len(fields), "field"))
	}
	const standard = expression.Minute | expression.Hour | expression.Dom | expression.Month | expression.Dow | expression.Descriptor | expression.DowOrDom | expression.Extended
	parsed, err := expression.MustNewParser(standard).Parse("TZ=UTC " + strings.Join(fields, " "))
	s.clock = append(s.clock, parsed)
	return err
}

// Next returns the first time after another, or zero if there is none. An interval is counted from anchor.
func (s Schedule) Next(after, anchor time.Time) (next time.Time) {
	switch {
	case s.interval > 0:
		next = anchor.Add(after.Sub(anchor) / s.interval * s.interval)
		if !next.After(after) {
			next = next.Add(s.interval)
		}
	case s.once.After(after):
		next = s.once
	}
	for _, clock := range s.clock {
		if t := s.nextOnClock(clock, after.Add(-s.second)); !t.IsZero() && (next.IsZero() || t.Add(s.second).Before(next)) {
			next = t.Add(s.second)
		}
	}
	return next.In(s.zone)
}

// nextOnClock goes through the zone's periods, in each of which the clock keeps one offset.
// A time that the clock skips is due as the gap ends, and one that it repeats only at first.
func (s Schedule) nextOnClock(clock expression.Schedule, after time.Time) time.Time {
	for at := after.In(s.zone); ; {
		start, end := periodOf(at)
		offset := offsetAt(at)
		from := after.UTC().Add(offset)
		left := start.UTC().Add(offsetAt(start.Add(-time.Second)) - time.Second) // the last reading before this period
		switch entering := start.After(after); {
		case s.hourly && entering:
			from = start.UTC().Add(offset - time.Second)
		case !s.hourly && (entering || left.After(from)):
			from = left
		}
		reading := clock.Next(from)
		if reading.IsZero() {
			return reading
		}
		switch due := reading.Add(-offset); {
		case due.Before(start):
			return start
		case end.IsZero() || due.Before(end):
			return due
		}
		at = end
	}
}
