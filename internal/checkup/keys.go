package checkup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/secret/scan"
)

// maxKeys bounds the different keys that are followed through a history.
const maxKeys = 1000

// Keys finds the keys in a history, and masks all that it has met. It is safe for concurrent use.
type Keys struct {
	*redact.Redactor

	mu     sync.Mutex
	seen   map[string]*sighting // by value
	inTurn []*sighting
	excess int // sightings of keys beyond maxKeys
}

type sighting struct {
	name, value  string
	conversation string // the first
	when         time.Time
	messages     int
}

// Search looks through one message.
func (k *Keys) Search(conversation string, when time.Time, said string) {
	found := k.Find(said)
	if len(found) == 0 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	var counted []*sighting
	for _, f := range found {
		value := said[f.Start:f.End]
		seen := k.seen[value]
		switch {
		case seen == nil && len(k.seen) == maxKeys:
			k.excess++
			continue
		case seen == nil:
			if k.seen == nil {
				k.seen = map[string]*sighting{}
			}
			seen = &sighting{name: strings.Clone(f.Name), value: strings.Clone(value), conversation: conversation, when: when}
			k.seen[seen.value], k.inTurn = seen, append(k.inTurn, seen)
		}
		if !slices.Contains(counted, seen) {
			seen.messages, counted = seen.messages+1, append(counted, seen)
		}
	}
}

// Learn makes the keys in files of settings known, so that they are found elsewhere whatever their shape.
func (k *Keys) Learn(ctx context.Context, paths ...string) {
	found, _ := scan.Files(ctx, redact.New(), paths, nil) // their own readers report what cannot be read
	for _, f := range found {
		k.learn(f.Name, f.Value)
	}
}

func (k *Keys) learn(name, value string) {
	if !redact.Ordinary(value) {
		k.Know(name, value)
	}
}

// isSure reports whether a value is a key by its own shape or by being known, and not only by the words beside it.
func (k *Keys) isSure(value string) bool { return len(k.Find(value)) > 0 }

func (s *Subject) secrets(ctx context.Context) []Finding {
	found, err := scan.Files(ctx, s.Keys.Redactor, s.Files, s.passOver())
	s.Missed("files", err)
	inScripts, err := scan.Scripts(ctx, s.Keys.Redactor, s.Scripts, s.passOver())
	s.Missed("scripts", err)
	found = append(found, inScripts...)

	var inFiles, doubtful, reads []Item
	for _, f := range found {
		item := Item{Subject: f.Name, Path: f.Path, Line: f.Line, Command: edit(f.Path, f.Line)}
		switch {
		case f.Kind == scan.KindSourcesEnv:
			if len(reads) == 0 || reads[len(reads)-1].Path != f.Path {
				item.Subject, item.Detail = filepath.Base(filepath.Dir(f.Path))+"/"+filepath.Base(f.Path), "reads "+f.Name
				reads = append(reads, item)
			}
		case s.Keys.isSure(f.Value):
			inFiles = append(inFiles, item)
		default:
			doubtful = append(doubtful, item)
		}
	}
	var inHistory []Item
	for _, seen := range s.Keys.inTurn {
		item := Item{Subject: seen.name, Detail: fmt.Sprintf("in %s, first in conversation %s on %s", Count(seen.messages, "message"), seen.conversation, Date(seen.when))}
		if s.Kind == Hermes {
			item.Command = s.own("sessions delete", seen.conversation)
		}
		if s.Keys.isSure(seen.value) {
			inHistory = append(inHistory, item)
		} else {
			doubtful = append(doubtful, item)
		}
	}
	if s.Keys.excess > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("The history holds over %s different keys. Only the first are listed.", Number(maxKeys)))
	}
	// Only now, since a remembered value would count as sure.
	for _, f := range found {
		s.Keys.Remember(f.Name, f.Value)
	}
	for _, seen := range s.Keys.inTurn {
		s.Keys.Remember(seen.name, seen.value)
	}
	return append(s.keyFindings(inHistory, inFiles, doubtful, reads), s.openEnvFile()...)
}

func (s *Subject) keyFindings(inHistory, inFiles, doubtful, reads []Item) []Finding {
	fix := ""
	if s.Kind == Assay {
		fix = Command(s.Program, "secrets", "scan", "--fix")
	}
	move := s.Kind.oneOf("move it into the vault", "move it to .env, and write ${NAME} in its place", "read it from a variable")
	return []Finding{{
		Check: "keys_in_history", Level: High, Items: inHistory, Command: fix,
		Title: fmt.Sprintf("%s %s in the history in plain text", Count(len(inHistory), "key"), agree(len(inHistory), "is", "are")),
		Remedy: "Replace each at its provider, since a model has probably been sent it. Then " +
			s.Kind.oneOf("scrub the history.", "delete the conversation, and check again for others that hold it.", ""),
	}, {
		Check: "keys_in_files", Level: High, Items: inFiles, Command: fix,
		Title:  fmt.Sprintf("%s %s in files in plain text", Count(len(inFiles), "key"), agree(len(inFiles), "is", "are")),
		Remedy: "Replace each at its provider if the file was ever shared or read by a model, and " + move + ".",
	}, {
		Check: "possible_keys", Level: Low, Items: doubtful,
		Title:  fmt.Sprintf("%s may be %s", Count(len(doubtful), "value"), agree(len(doubtful), "a key or password", "keys or passwords")),
		Remedy: "Only the words beside them say so, and some may be examples. If one is real, replace it and " + move + ".",
	}, {
		Check: "sourced_env", Level: Medium, Items: reads,
		Title:  fmt.Sprintf("%s %s a whole shell or env file", Count(len(reads), "script or skill file"), agree(len(reads), "reads", "read")),
		Remedy: "That hands over every key in it. Take the line out, and name each variable under required_environment_variables in the skill's front matter.",
	}}
}

// openEnvFile reports an .env that other users of the machine can read.
func (s *Subject) openEnvFile() []Finding {
	file, err := os.Stat(s.EnvFile)
	if err != nil {
		return nil
	}
	found, err := scan.Files(context.Background(), s.Keys.Redactor, []string{s.EnvFile}, nil)
	s.Missed(".env", err)
	env, _ := hermes.Home{Dir: s.Dir}.Env() // readSettings has named the problems
	var items []Item
	for _, f := range found {
		if i := slices.IndexFunc(env, func(v hermes.Variable) bool { return v.Line == f.Line }); i >= 0 {
			f.Name = env[i].Name // the same key may go by another name elsewhere
		}
		items = append(items, Item{Subject: f.Name, Path: f.Path, Line: f.Line})
	}
	finding := Finding{
		Check: "keys_in_env", Level: Low, Items: items, Brief: true, Command: Command("assay import hermes --dry-run", s.Dir),
		Title:  fmt.Sprintf(".env holds %s in plain text", Count(len(items), "key")),
		Remedy: "That is where Hermes keeps them, and any command that it runs can read the file. An import copies them into Assay's encrypted vault.",
	}
	if folder, err := os.Stat(s.Dir); err == nil && file.Mode()&0o004 != 0 && folder.Mode()&0o001 != 0 {
		finding.Level, finding.Title = Medium, finding.Title+", open to this machine's other users"
		finding.Remedy, finding.Command = "Make the file private.", Command("chmod 600", s.EnvFile)
	}
	return []Finding{finding}
}

// passOver leaves out of a scan the skills that are as they were shipped, and what tools keep among the others.
func (s *Subject) passOver() func(path string) bool {
	asShipped := map[string]bool{}
	for _, k := range s.Skills {
		asShipped[k.Dir()] = shipped(k)
	}
	return func(path string) bool {
		switch filepath.Base(path) {
		case ".git", ".hub", ".curator_backups", ".venv", "venv", "node_modules", "__pycache__":
			return true
		}
		return asShipped[path]
	}
}
