package dialogue

import (
	"testing"
	"time"
)

func TestPeriodsIn(t *testing.T) {
	now := time.Date(2026, 3, 4, 23, 0, 0, 0, time.FixedZone("", -8*3600)) // a Wednesday
	day := func(n int32) string { return time.Unix(int64(n)*secondsPerDay, 0).UTC().Format(time.DateOnly) }
	for query, want := range map[string]string{
		"on 2023-05-08": "2023-05-08 2023-05-08", "2023年5月": "2023-05-01 2023-05-31", "on 8th of May, 2023?": "2023-05-08 2023-05-08",
		"Oct. 13, 2023": "2023-10-13 2023-10-13", "in February 2024": "2024-02-01 2024-02-29", "during 2022": "2022-01-01 2022-12-31",
		"in 2023-05": "2023-05-01 2023-05-31", "in June": "2026-06-01 2026-06-30", "yesterday": "2026-03-03 2026-03-03", "last week": "2026-02-23 2026-03-01",
		"may I ask June": "", "port 2024": "", "the decoder in 3 marches": "",
	} {
		got := ""
		if periods := periodsIn(query, now); len(periods) > 0 {
			got = day(periods[len(periods)-1].first) + " " + day(periods[len(periods)-1].last)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", query, got, want)
		}
	}
}
