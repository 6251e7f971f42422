// Package curate decides, by rule and not by opinion, what a library of skills
// should do without. It is pure: it reads no file and changes nothing.
package curate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/trust"
)

// The thresholds, in days of use.
const (
	IdleAfter      = 30
	Grace          = 60
	CandidateAfter = 60
	ArchiveAfter   = 90
)

// Skill is what the rules know of one skill.
type Skill struct {
	skill.Skill // with its body

	Owner    trust.Owner
	Tier     trust.Tier
	Recent   trust.Tally // its latest outcomes
	Pinned   bool
	ReadOnly bool
	NeededBy []string // from outside the library, as in "the job nightly-backup"

	Born    time.Time
	Touched time.Time // when its files last changed
	Revived time.Time // when it came back from the archive, if it did

	Offers, Loads int
	LastLoad      time.Time
}

// State is how far a skill has fallen out of use.
type State string

// The states.
const (
	Active    State = "active"
	New       State = "new"
	Spared    State = "spared" // it is unused, and left alone
	Idle      State = "idle"
	Candidate State = "candidate" // for retirement
	Review    State = "review"    // by hand
)

// Action is what is done about it.
type Action string

// The actions.
const (
	Keep    Action = "keep"
	Suggest Action = "suggest" // archiving it
	Archive Action = "archive"
)

// Reception tells a skill that recall never finds from one that the model does not want.
type Reception string

// The receptions.
const (
	NeverOffered Reception = "never offered"
	PassedOver   Reception = "passed over"
	Loaded       Reception = "loaded"
)

// Decision is the rules' word on one skill.
type Decision struct {
	Name   string      `json:"name"`
	ID     string      `json:"id"`
	Owner  trust.Owner `json:"owner"`
	State  State       `json:"state"`
	Action Action      `json:"action"`
	Reason string      `json:"reason"`
	Evolve string      `json:"evolve,omitempty"` // why evolving it is worth a try

	AgeDays    int       `json:"age_days"`
	UnusedDays int       `json:"unused_days"`
	Offers     int       `json:"offers"`
	Loads      int       `json:"loads"`
	Reception  Reception `json:"reception"`
	Rubric     Score     `json:"rubric"`

	shelter string // why it is left alone, if it is
}

// Bar is one bar of the histogram of use.
type Bar struct {
	Loads  string `json:"loads"`
	Skills int    `json:"skills"`
}

// Report is the rules' word on a library.
type Report struct {
	AsOf       time.Time   `json:"as_of"`
	DaysOfUse  int         `json:"days_of_use"`
	Skills     []Decision  `json:"skills"` // in the order that they were given
	Histogram  []Bar       `json:"histogram"`
	Duplicates []Duplicate `json:"duplicates"`
	Conflicts  []Conflict  `json:"conflicts"`
}

// Judge applies all the rules.
func Judge(skills []Skill, calendar Calendar) Report {
	report := Report{AsOf: calendar.Now(), DaysOfUse: calendar.Days(), Skills: Decide(skills, calendar), Histogram: Histogram(skills)}
	report.Duplicates, report.Conflicts = compare(skills, report.Skills)
	return report
}

// Decide applies the rules of use and the rubric.
func Decide(skills []Skill, calendar Calendar) []Decision {
	shelters := shelters(skills, calendar)
	decisions := make([]Decision, len(skills))
	for i, s := range skills {
		decisions[i] = decide(s, shelters[i], calendar)
	}
	return decisions
}

func decide(s Skill, shelter string, calendar Calendar) Decision {
	d := Decision{
		Name: cmp.Or(s.Ref, s.Name), ID: s.ID, Owner: s.Owner, Action: Keep, Offers: s.Offers, Loads: s.Loads, Rubric: Rubric(s.Skill), shelter: shelter,
		AgeDays: calendar.Since(s.Born), UnusedDays: calendar.Since(latest(s.Born, s.Revived, s.LastLoad)),
	}
	var use string
	switch {
	case s.Loads > 0:
		d.Reception, use = Loaded, fmt.Sprintf("loaded %s, last %s ago", text.Count(s.Loads, "time"), text.Count(calendar.Since(s.LastLoad), "day"))
	case s.Offers > 0:
		d.Reception, use = PassedOver, fmt.Sprintf("offered %s and passed over in %s", text.Count(s.Offers, "time"), text.Count(d.AgeDays, "day"))
	default:
		d.Reception, use = NeverOffered, "never offered in "+text.Count(d.AgeDays, "day")
	}
	reasons, untouched := []string{use}, calendar.Since(latest(s.Born, s.Revived, s.Touched))
	if s.Revived.After(s.LastLoad) {
		reasons = append(reasons, fmt.Sprintf("restored %s ago", text.Count(d.UnusedDays, "day")))
	}
	switch {
	case d.UnusedDays < IdleAfter && s.Loads == 0 && d.AgeDays < Grace:
		d.State = New
	case d.UnusedDays < IdleAfter:
		d.State = Active
	case shelter != "":
		d.State, reasons = Spared, append(reasons, shelter)
	case d.AgeDays < Grace:
		d.State, reasons = Idle, append(reasons, fmt.Sprintf("within its %d days' grace", Grace))
	case s.Loads < 2 && untouched >= ArchiveAfter:
		d.State, reasons = Review, append(reasons, "untouched for "+text.Count(untouched, "day"))
	case d.UnusedDays >= CandidateAfter:
		d.State = Candidate
	default:
		d.State = Idle
	}
	if shelter == "" && d.UnusedDays >= ArchiveAfter {
		if d.Action = Suggest; s.Owner == trust.OwnerAgent {
			d.Action = Archive
		}
	}
	d.Reason = strings.Join(reasons, "; ")
	if d.State == Active {
		d.Evolve = worthEvolving(s)
	}
	return d
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Histogram counts skills by how often they were loaded.
func Histogram(skills []Skill) []Bar {
	bars := []Bar{{Loads: "0"}, {Loads: "1"}, {Loads: "2-4"}, {Loads: "5-9"}, {Loads: "10-49"}, {Loads: "50+"}}
	for _, s := range skills {
		i, _ := slices.BinarySearch([]int{0, 1, 4, 9, 49}, s.Loads)
		bars[i].Skills++
	}
	return bars
}
