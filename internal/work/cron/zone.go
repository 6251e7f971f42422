package cron

import (
	"fmt"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // small servers and containers often have no zone files

	"github.com/assay-agent/assay/internal/text"
)

// Zone returns the time zone of an IANA name, or for "" this machine's.
func Zone(name string) (*time.Location, error) {
	if name = strings.TrimSpace(name); name == "" {
		return localZone(), nil
	}
	for _, spelling := range []string{name, strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time zone; give a name such as Europe/Berlin, America/New_York or UTC", text.Line(name, 60))
}

// localZone looks for the zone's name, so that a job keeps its zone when its home moves to another machine.
func localZone() *time.Location {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime") // with no link there is no name
	}
	if _, within, found := strings.Cut(name, "zoneinfo/"); found {
		name = within
	}
	if zone, err := time.LoadLocation(strings.TrimPrefix(name, ":")); err == nil && (set || name != "") {
		return zone
	}
	return time.Local
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// periodOf is ZoneBounds, whose end may be at or before t on the last day of a leap year.
func periodOf(t time.Time) (start, end time.Time) {
	if start, end = t.ZoneBounds(); !end.IsZero() && !end.After(t) {
		end = t.Add(24 * time.Hour)
	}
	return start, end
}

// whenClockReads returns the first moment at which a zone's clock shows reading, given in UTC, or the end of the gap that skips it.
func whenClockReads(reading time.Time, zone *time.Location) time.Time {
	for at := reading.Add(-48 * time.Hour).In(zone); ; {
		start, end := periodOf(at)
		switch due := reading.Add(-offsetAt(at)); {
		case due.Before(start):
			return start
		case end.IsZero() || due.Before(end):
			return due.In(zone)
		}
		at = end
	}
}

// ParseTime reads a date with a time of day. Without an offset it is in zone.
func ParseTime(written string, zone *time.Location) (time.Time, error) {
	written = strings.Replace(strings.ToUpper(strings.TrimSpace(written)), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if reading, err := time.Parse(layout, written); err == nil {
			return whenClockReads(reading, zone), nil
		}
		for _, offset := range []string{"Z07:00", "Z0700", " Z07:00", " Z0700"} {
			if t, err := time.Parse(layout+offset, written); err == nil {
				return t.In(zone), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2027-01-15T09:00:00+01:00", text.Line(written, 60))
}
