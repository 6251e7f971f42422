package hermes

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

// JobsFile is where a home keeps its scheduled jobs.
const JobsFile = "cron/jobs.json"

// Job is a scheduled job. Its texts may hold keys.
type Job struct {
	ID, Name, Prompt string
	Skills           []string
	Script           string // within scripts/, or absolute
	NoAgent          bool
	MonitorScript    string
	MonitorURL       string
	ContextFrom      []string // ids, or "self"
	Workdir          string
	Toolsets         []string

	Model, Provider, BaseURL string

	Schedule         string // a cron expression, "every 30m" or an ISO time; "" if the job has none
	Times, Completed int    // Times is 0 for no limit
	Live             bool   // Hermes would run it
	Finished         bool   // it has had its last run
	NextRun, LastRun time.Time

	LastStatus, LastError, LastDeliveryError string
	FailureStreak                            int // failed runs in a row, up to the last

	Deliver, FailureDeliver string // "origin" is replaced by its chat, where that is known
}

// Jobs reads the scheduled jobs. A field of the wrong type is passed over, and a broken file gives the jobs before the break.
func (h Home) Jobs() (jobs []Job, problems []Problem) {
	complain := func(format string, args ...any) {
		problems = append(problems, Problem{Path: h.Path(JobsFile), Cause: fmt.Sprintf(format, args...)})
	}
	source, err := h.ReadText(JobsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, []Problem{ProblemOf(h.Path(JobsFile), err)}
	}
	records, err := jobRecords(escapeControls(source))
	if err != nil {
		complain("it is not valid JSON after %s: %v", text.Count(len(records), "job"), err)
	}
	seen := map[string]bool{}
	for i, raw := range records {
		var record jobRecord
		if json.Unmarshal(raw, &record) != nil || record == nil {
			complain("entry %d is not a job", i+1)
			continue
		}
		job := record.job()
		if seen[job.ID] {
			complain("the job %s has the id of an earlier one", job.Name)
			continue
		}
		seen[job.ID], jobs = true, append(jobs, job)
	}
	return jobs, problems
}

// escapeControls mends a line break or a tab that was typed inside a string, which Hermes puts up with.
func escapeControls(source string) string {
	var mended strings.Builder
	quoted, escaped := false, false
	for _, c := range []byte(source) {
		if quoted && c < ' ' {
			fmt.Fprintf(&mended, `\u%04x`, c)
		} else {
			mended.WriteByte(c)
		}
		quoted, escaped = quoted != (c == '"' && !escaped), c == '\\' && !escaped
	}
	return mended.String()
}

// jobRecords takes {"jobs": [...]}, {"jobs": {id: ...}} or a bare list.
func jobRecords(source string) (records []json.RawMessage, err error) {
	decoder := json.NewDecoder(strings.NewReader(source))
	open, err := decoder.Token()
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if open == json.Delim('{') {
		for open = nil; err == nil && open == nil && decoder.More(); {
			var key json.Token
			if key, err = decoder.Token(); key == "jobs" {
				open, err = decoder.Token()
			} else if err == nil {
				err = decoder.Decode(new(json.RawMessage))
			}
		}
	}
	if _, isList := open.(json.Delim); err != nil || !isList {
		if err == nil && open != nil {
			err = errors.New("it holds no list of jobs")
		}
		return nil, err
	}
	for decoder.More() {
		var raw json.RawMessage
		if open == json.Delim('{') {
			_, err = decoder.Token()
		}
		if err = cmp.Or(err, decoder.Decode(&raw)); err != nil {
			return records, err
		}
		records = append(records, raw)
	}
	_, err = decoder.Token()
	return records, err
}

// jobRecord is a JSON object whose fields may have any type.
type jobRecord map[string]json.RawMessage

func (r jobRecord) job() Job {
	repeat, state := r.object("repeat"), strings.ToLower(r.text("state"))
	job := Job{
		ID: r.text("id"), Prompt: r.text("prompt"), Skills: r.list("skills"), Script: r.text("script"), NoAgent: r.flag("no_agent", false),
		MonitorScript: r.text("monitor_script"), MonitorURL: r.text("monitor_url"), ContextFrom: r.list("context_from"),
		Workdir: r.text("workdir"), Toolsets: r.list("enabled_toolsets"),
		Model: r.text("model"), Provider: r.text("provider"), BaseURL: r.text("base_url"),
		Schedule: r.schedule(), Times: cmp.Or(repeat.number("times"), r.number("repeat")), Completed: repeat.number("completed"),
		NextRun: r.time("next_run_at"), LastRun: r.time("last_run_at"),
		LastStatus: r.text("last_status"), LastError: r.text("last_error"), LastDeliveryError: r.text("last_delivery_error"),
		FailureStreak: r.number("failure_streak"),
		Deliver:       r.targets("deliver"), FailureDeliver: r.targets("failure_deliver"),
	}
	if len(job.Skills) == 0 {
		job.Skills = r.list("skill")
	}
	if job.FailureStreak == 0 && job.LastStatus == "error" { // older versions kept no streak
		job.FailureStreak = 1
	}
	job.Name = cmp.Or(r.text("name"), text.Line(job.Prompt, 50), job.Script, job.ID)
	job.ID = cmp.Or(job.ID, fmt.Sprintf("%.6x", sha256.Sum256([]byte(job.Name+"\n"+job.Schedule))))
	job.Finished = state == "completed" || job.Times > 0 && job.Completed >= job.Times
	job.Live = r.flag("enabled", true) && state != "paused" && r.text("paused_at") == "" && !job.Finished
	return job
}

// schedule goes by the kind, since a bare "30m" has meant both once and again and again.
func (r jobRecord) schedule() string {
	s := r.object("schedule")
	byKind := map[string]string{"cron": s.text("expr"), "once": s.text("run_at")}
	if minutes := s.number("minutes"); minutes > 0 {
		byKind["interval"] = fmt.Sprintf("every %dm", minutes)
	}
	if kind := s.text("kind"); kind != "" {
		return byKind[strings.ToLower(kind)]
	}
	return cmp.Or(append(slices.Sorted(maps.Values(byKind)), r.text("schedule"))...)
}

func (r jobRecord) targets(key string) string {
	targets, origin := r.list(key), r.object("origin")
	if i := slices.Index(targets, "origin"); i >= 0 && origin.text("platform") != "" {
		targets[i] = strings.TrimRight(origin.text("platform")+":"+origin.text("chat_id")+":"+origin.text("thread_id"), ":")
	}
	return strings.Join(targets, ",")
}

// text gives a number or a boolean as it is written.
func (r jobRecord) text(key string) (s string) {
	if raw := r[key]; len(raw) > 0 && json.Unmarshal(raw, &s) != nil && raw[0] != '{' && raw[0] != '[' {
		s = string(raw)
	}
	return strings.TrimSpace(s)
}

func (r jobRecord) number(key string) int {
	if n, err := strconv.ParseFloat(r.text(key), 64); err == nil && n > 0 && n < 1e9 {
		return int(n)
	}
	return 0
}

func (r jobRecord) flag(key string, missing bool) bool {
	if word := strings.ToLower(r.text(key)); word != "" {
		return slices.Contains([]string{"true", "1", "yes", "on"}, word)
	}
	return missing
}

// time takes one with no offset, as older versions wrote, for this machine's.
func (r jobRecord) time(key string) time.Time { return isoTimeIn(r.text(key), time.Local) }

func (r jobRecord) object(key string) (inner jobRecord) {
	_ = json.Unmarshal(r[key], &inner) // anything else is an empty one
	return inner
}

func (r jobRecord) list(key string) (names []string) {
	var items []json.RawMessage
	words := strings.Split(r.text(key), ",")
	_ = json.Unmarshal(r[key], &items) // if it is no list, words has it
	for _, item := range items {
		words = append(words, jobRecord{key: item}.text(key))
	}
	for _, word := range words {
		if word = strings.TrimSpace(word); word != "" && !slices.Contains(names, word) {
			names = append(names, word)
		}
	}
	return names
}
