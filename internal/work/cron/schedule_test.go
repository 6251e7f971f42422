package cron

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestNext(t *testing.T) {
	const friday = "2026-10-23T12:00:00+02:00" // the clocks go back on the Sunday
	for _, c := range []struct{ schedule, after, want string }{
		{"0 9 * * 1-5", friday, "10-26 09:00:00+01, 10-27 09:00:00+01"},
		{"weekdays at 8:30", friday, "10-26 08:30:00+01, 10-27 08:30:00+01"},
		{"every monday 9am", friday, "10-26 09:00:00+01, 11-02 09:00:00+01"},
		{"every sat, sun at noon and 5 pm", friday, "10-24 12:00:00+02, 10-24 17:00:00+02, 10-25 12:00:00+01"},
		{"0 0 1 * sat", friday, "10-24 00:00:00+02, 10-31 00:00:00+01, 11-01 00:00:00+01"},
		{"0 9 * * 7", friday, "10-25 09:00:00+01"},
		{"0 9 * * * 30", friday, "10-24 09:00:30+02"},
		{"30m", friday, "10-23 12:30:00+02, 10-23 13:00:00+02"},
		{"every 1d", friday, "10-24 12:00:00+02, 10-25 11:00:00+01"},
		{"in 1h30m", friday, "10-23 13:30:00+02, never"},
		{"tomorrow at 12am", friday, "10-24 00:00:00+02, never"},
		{"2026-11-15 09:00", friday, "11-15 09:00:00+01, never"},
		{"2020-01-01", friday, "never"},
		{"30 2 * * *", "2026-10-25T00:00:00+02:00", "10-25 02:30:00+02, 10-26 02:30:00+01"},
		{"30 * * * *", "2026-10-25T02:00:00+02:00", "10-25 02:30:00+02, 10-25 02:30:00+01, 10-25 03:30:00+01"},
		{"30 2 * * *", "2026-03-29T00:00:00+01:00", "03-29 03:00:00+02, 03-30 02:30:00+02"},
	} {
		start, _ := time.Parse(time.RFC3339, c.after)
		schedule, at := parse(t, c.schedule, "Europe/Berlin", start), start
		var got []string
		for range strings.Split(c.want, ", ") {
			if at = schedule.Next(at, start); at.IsZero() {
				got = append(got, "never")
			} else {
				got = append(got, at.Format("01-02 15:04:05Z07"))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q is due at %v, want %s", c.schedule, got, c.want)
		}
	}
}

func parse(t *testing.T, written, zoneName string, now time.Time) Schedule {
	t.Helper()
	zone, err := Zone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	schedule, err := Parse(written, zone, now)
	if err != nil {
		t.Fatal(err)
	}
	return schedule
}

func TestDailyJobIsDueOnceOnEveryDay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "UTC"} {
		for hour := range 4 {
			at := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
			schedule := parse(t, "every day at "+time.Date(0, 1, 1, hour, random.IntN(60), 0, 0, time.UTC).Format("15:04"), zone, at)
			at = schedule.Next(at, at)
			for range 800 {
				want := time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
				if at = schedule.Next(at, at); at.Format(time.DateOnly) != want {
					t.Fatalf("%q in %s is due at %s, want on %s", schedule, zone, at, want)
				}
			}
		}
	}
}

func TestBadSchedules(t *testing.T) {
	for written, want := range map[string]string{
		" ":                       "empty",
		"0 9 * *":                 "needs five",
		"61 * * * *":              "61",
		"0 0 30 2 *":              "no such day",
		"* * * * * *":             "sixth field",
		"every 10s":               "shortest interval",
		"in 99999999999 weeks":    "ten years",
		"monday 9am":              "once or again",
		"every monday":            "no time of day",
		"every day at 13pm":       "13pm",
		strings.Repeat("1h", 200): "longer than",
	} {
		if _, err := Parse(written, time.UTC, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", written, err, want)
		}
	}
}
