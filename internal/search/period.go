package search

import (
	"fmt"
	"strings"
	"time"
)

// Period reads the bounds of a date filter, either of which may be "". Each is a
// year, a month, a day or an RFC 3339 time, and is included whole; to is the first moment after.
func Period(since, until string, zone *time.Location) (from, to time.Time, err error) {
	if from, _, err = span(since, zone); err == nil {
		_, to, err = span(until, zone)
	}
	if err == nil && !to.IsZero() && !from.Before(to) {
		err = fmt.Errorf("the period from %s to %s ends before it starts", since, until)
	}
	return from, to, err
}

func span(date string, zone *time.Location) (start, end time.Time, err error) {
	if date = strings.TrimSpace(date); date == "" {
		return start, end, nil
	}
	for layout, length := range map[string][3]int{"2006": {1, 0, 0}, "2006-01": {0, 1, 0}, time.DateOnly: {0, 0, 1}} {
		if start, err := time.ParseInLocation(layout, date, zone); err == nil {
			return start, start.AddDate(length[0], length[1], length[2]), nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if start, err := time.ParseInLocation(layout, date, zone); err == nil {
			return start, start.Add(time.Millisecond), nil
		}
	}
	return start, end, fmt.Errorf("%q is not a date such as 2026, 2026-05, 2026-05-08 or 2026-05-08T13:56:00Z", date)
}
