package dialogue

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const secondsPerDay = 24 * 60 * 60

func dayOf(t time.Time) int32 { return int32(t.Unix() / secondsPerDay) }

// period is the days from first to last.
type period struct{ first, last int32 }

func periodOf(year int, month time.Month, day, months, days int) period {
	start := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	return period{dayOf(start), dayOf(start.AddDate(0, months, days-1))}
}

// yearsBack is how many years a date without one may lie in.
const yearsBack = 10

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const month = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	const day, year = `(\d\d?)(?:st|nd|rd|th)?`, `((?:19|20)\d\d)`
	return regexp.MustCompile(`\b` + year + `[-/年](\d\d?)(?:[-/月](\d\d?))?` +
		`|\b(?:` + day + `(?: of)? |(in|of|during|last|since|early|late|mid)[ -])?` + month + `\b\.?(?: ` + day + `\b)?(?:,? ?` + year + `\b)?` +
		`|\b(?:in|of|during) ` + year + `(?:$|[^-/\d])`)
})

// periodsIn returns the times that a query names.
func periodsIn(query string, now time.Time) []period {
	query = strings.ToLower(query)
	var found []period
	for _, m := range datePattern().FindAllStringSubmatch(query, -1) {
		number := func(s string) int { n, _ := strconv.Atoi(s); return n }
		year, month, day := number(m[1]+m[8]+m[9]), time.Month(number(m[2])), max(number(m[3]), number(m[4]), number(m[7]))
		if m[6] != "" {
			if year == 0 && day == 0 && m[5] == "" {
				continue // "may" and "march" are verbs too, and "June" is a name
			}
			month = time.Month(strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", m[6][:3])/4 + 1)
		}
		first, last := year, year
		if year == 0 {
			first, last = now.Year()-yearsBack, now.Year()
		}
		for year := first; year <= last; year++ {
			switch {
			case month == 0:
				found = append(found, periodOf(year, time.January, 1, 12, 0))
			case day == 0:
				found = append(found, periodOf(year, month, 1, 1, 0))
			default:
				found = append(found, periodOf(year, month, day, 0, 1))
			}
		}
	}
	year, month, day := now.Date()
	monday := day - (int(now.Weekday())+6)%7
	for phrase, p := range map[string]period{
		"today":      periodOf(year, month, day, 0, 1),
		"yesterday":  periodOf(year, month, day-1, 0, 1),
		"this week":  periodOf(year, month, monday, 0, 7),
		"last week":  periodOf(year, month, monday-7, 0, 7),
		"this month": periodOf(year, month, 1, 1, 0),
		"last month": periodOf(year, month-1, 1, 1, 0),
		"last year":  periodOf(year-1, time.January, 1, 12, 0),
	} {
		if strings.Contains(query, phrase) {
			found = append(found, p)
		}
	}
	return found
}

// timeliness is 1 for a day within the periods, and fades over the days after
// one, since people tell of things soon after they happen.
func timeliness(periods []period, day int32) (best float32) {
	for _, p := range periods {
		if day >= p.first {
			best = max(best, 1-float32(max(day-p.last, 0))/fadeDays)
		}
	}
	return best
}
