package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/assay-agent/assay/internal/backup"
	"github.com/assay-agent/assay/internal/checkup"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/directive"
	"github.com/assay-agent/assay/internal/memory/notes"
	"github.com/assay-agent/assay/internal/skill"
)

// readForCheckup reads an Assay home without opening it, which would write. It returns what shapes the prefix.
func (h Home) readForCheckup(ctx context.Context, s *checkup.Subject) (config.Config, []directive.Directive) {
	if backup.Unsettled(h.Dir) {
		s.Missed("home", errors.New("a restore is under way or was cut short; any other command settles it"))
	}
	s.Keys.Learn(ctx, h.Config())
	s.Files = []string{h.Config(), h.soul(), h.join("memories"), h.join(".env")}
	s.Scripts = []string{h.Skills(), h.join("scripts")}
	cfg, err := config.Load(h.Config())
	if s.Missed("config.toml", err); err != nil {
		cfg = config.Default()
	}
	if cfg.Terminal.IsRemote() {
		s.RunsElsewhere(cfg.Terminal.Backend)
	}
	a := &App{Home: h, Config: cfg, Library: skill.Open(h.Skills(), "")}
	a.Library.SetExtra(a.extraDirs())
	defer a.Library.Close()

	var rules []directive.Directive
	err = a.withJournalToRead(ctx, func() (err error) {
		rules, err = a.describeForCheckup(ctx, s)
		return err
	})
	if err != nil { // the files can still be checked
		if !errors.Is(err, fs.ErrNotExist) {
			s.Missed("assay.db", err)
		}
		if a.Store, err = journal.Open(journal.InMemory); err == nil {
			defer a.Store.Close()
			if s.Skills == nil {
				err = a.describeSkills(ctx, s)
			}
		}
		s.Missed("skills", err)
	}
	for _, k := range s.Skills {
		if k.ReadOnly {
			s.Scripts = append(s.Scripts, k.Dir())
		}
	}
	return cfg, rules
}

// withJournalToRead reads the journal as another program's, so that not even SQLite's side files are made.
func (a *App) withJournalToRead(ctx context.Context, read func() error) error {
	db, err := hermes.OpenDB(ctx, a.Home.journal())
	if err != nil {
		return err
	}
	defer db.Close()
	if a.Store, err = journal.Reading(a.Home.journal(), db.SQL()); err != nil {
		return err
	}
	a.Store.Mask = a.Home.secrets.MaskRecord
	return read()
}

func (a *App) describeForCheckup(ctx context.Context, s *checkup.Subject) (rules []directive.Directive, err error) {
	if err := a.describeSkills(ctx, s); err != nil {
		return nil, err
	}
	if rules, err = a.Directives().List(); err != nil {
		return nil, err
	}
	for _, rule := range rules {
		s.Binding = append(s.Binding, rule.Text)
	}
	if err := a.Store.EachTold(notes.ToolName, s.Heard.Read); err != nil {
		return rules, err
	}
	extent, err := a.Store.Extent()
	if err != nil {
		return rules, err
	}
	s.History = checkup.History{Conversations: extent.Conversations, Messages: extent.Messages, First: extent.First, Last: extent.Last}
	if s.Uses, err = a.Store.Uses(); err != nil {
		return rules, err
	}
	jobs, err := a.Jobs().List()
	for _, job := range jobs {
		if job.Enabled && job.FailureStreak > 0 {
			s.Jobs = append(s.Jobs, checkup.Job{ID: job.ID, Name: job.Name, Failures: job.FailureStreak, LastRun: job.LastRun, Error: job.LastError})
		}
	}
	return rules, errors.Join(err, a.searchJournal(ctx, s.Keys))
}

func (a *App) describeSkills(ctx context.Context, s *checkup.Subject) error {
	book := a.Ledger()
	skills, err := a.curatorFacts(ctx, book, noProgress)
	if err != nil {
		return err
	}
	for _, k := range skills {
		records, err := book.Judge(k.Skill)
		if err != nil {
			return err
		}
		if !records[0].Rejected { // the user has dealt with it
			s.Blames[k.ID] = records[0].Blames
		}
	}
	s.Skills, s.Problems = skills, a.Library.KnownProblems()
	resident := notes.Book{Dir: a.Home.notes(journal.Owner{})}
	noted, err := resident.List()
	for _, note := range noted {
		s.Memories = append(s.Memories, checkup.Memory{Path: filepath.Join(resident.Dir, note.File), Text: note.Text})
	}
	s.Missed("memories", err)
	return nil
}

// searchJournal looks only at the entries that were stored before their keys could be recognised.
func (a *App) searchJournal(ctx context.Context, keys *checkup.Keys) error {
	return a.Store.Unmasked(func(stored journal.Stored) error {
		entry, err := a.Store.Entry(stored.Seq)
		eachString(stored.Data, func(words string) { keys.Search(entry.Conversation, entry.Time, words) })
		return errors.Join(err, ctx.Err())
	})
}

func eachString(data []byte, visit func(string)) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		token, err := decoder.Token()
		if err != nil {
			return // the end of the entry
		}
		if words, ok := token.(string); ok {
			visit(words)
		}
	}
}
