package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/checkup"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/probe"
	"github.com/assay-agent/assay/internal/memory/directive"
	"github.com/assay-agent/assay/internal/skill"
)

// Checkup examines dir or, for "", every home and folder of skills in the usual places.
// With a profile it keeps to those of that name. It creates and changes nothing.
func Checkup(ctx context.Context, dir, profile string, starting func(checkup.Target)) (checkup.Report, error) {
	targets, err := checkupTargets(dir)
	if err != nil {
		return checkup.Report{}, err
	}
	if profile != "" {
		targets = slices.DeleteFunc(targets, func(t checkup.Target) bool {
			return t.Kind == checkup.Folder || t.Profile != profile && (t.Profile != "" || profile != "default")
		})
	}
	var results []checkup.Result
	for _, target := range targets {
		starting(target)
		result, err := examine(ctx, target)
		if err != nil {
			return checkup.Report{}, err
		}
		if target.Kind != checkup.Folder || len(result.Skills)+len(result.Findings) > 0 {
			results = append(results, result)
		}
	}
	switch {
	case len(results) > 0:
		return checkup.NewReport(results, time.Now()), nil
	case profile != "":
		return checkup.Report{}, Usagef("Leave out --profile to check them all.", "there is no profile %q to check", profile)
	case dir != "":
		return checkup.Report{}, Usagef("A skill is a folder with a SKILL.md. `assay checkup` alone looks in the usual places.", "%s is neither an Assay nor a Hermes home, and holds no skills", dir)
	}
	return checkup.Report{}, Usagef("Name the folder, as in `assay checkup path/to/skills`.",
		"found nothing to check: no Assay home, no Hermes home, and no skills in .agents, .claude or .codex, here or in your home folder")
}

func checkupTargets(dir string) ([]checkup.Target, error) {
	if dir == "" {
		// Not FindHome, which would finish a restore that was cut short.
		home, err := homeDir()
		if err != nil {
			home = "" // there are still the other places
		}
		return checkup.Find(home), nil
	}
	path, err := expandPath(dir)
	if info, statErr := os.Stat(path); statErr == nil && !info.IsDir() && strings.EqualFold(filepath.Base(path), skill.FileName) {
		path = filepath.Dir(path)
	}
	if err == nil {
		_, err = os.ReadDir(path)
	}
	if err != nil {
		return nil, Usagef("Give an Assay home, a Hermes home or a folder of skills.", "%s cannot be checked: %v", dir, rootCause(err))
	}
	return checkup.At(path), nil
}

func examine(ctx context.Context, target checkup.Target) (checkup.Result, error) {
	// Hermes keeps SOUL.md and its memories where Assay does, so any target can stand as a home. Its vault is never opened.
	home := newHome(target.Dir, Operator{Warn: func(string) {}}, nil)
	subject := checkup.NewSubject(target, probe.Machine{Env: home.secrets.Environment()}, home.secrets.Redactor)
	cfg, rules := config.Default(), []directive.Directive(nil)
	switch target.Kind {
	case checkup.Assay:
		subject.CheckProfiles()
		cfg, rules = home.readForCheckup(ctx, subject)
	case checkup.Hermes:
		subject.CheckProfiles()
		if err := subject.ReadHermes(ctx); err != nil {
			return checkup.Result{}, err
		}
	default:
		subject.ReadFolder(ctx)
	}
	subject.Missed("Assay's prefix", home.measurePrefix(ctx, subject, cfg, rules))
	return subject.Examine(ctx, time.Now())
}

// measurePrefix is `assay context` in no project, with a journal in memory and no model to ask.
func (h Home) measurePrefix(ctx context.Context, subject *checkup.Subject, cfg config.Config, rules []directive.Directive) error {
	store, err := journal.Open(journal.InMemory)
	if err != nil {
		return err
	}
	defer store.Close()
	for _, rule := range rules {
		if err := store.AppendToHome(&journal.Directive{Text: rule.Text}); err != nil {
			return err
		}
	}
	standIn, err := h.promptStandIn()
	if err != nil {
		return err
	}
	defer os.RemoveAll(standIn.Dir)
	a := &App{Home: standIn, Config: cfg, Store: store, Library: skill.Open(h.Skills(), ""), StandIn: keyless{cfg.Model, ErrNoModel}}
	report, err := a.Context(ctx, journal.NewConversation(journal.PurposeChat, "", os.DevNull), func(string) {})
	if subject.AddAssayPrefix(report.Parts); subject.Kind == checkup.Assay {
		subject.Advice = report.Advice
	}
	return err
}

// promptStandIn is a scratch home with links to the files of the prompt, since assembling one makes folders.
func (h Home) promptStandIn() (Home, error) {
	dir, err := os.MkdirTemp("", "assay-checkup-")
	if err != nil {
		return Home{}, err
	}
	standIn := ScratchHome(dir)
	standIn.secrets = h.secrets
	err = os.Mkdir(standIn.join("memories"), 0o700)
	for _, name := range []string{"SOUL.md", "memories/USER.md", "memories/MEMORY.md"} {
		if _, missing := os.Stat(h.join(name)); err == nil && missing == nil {
			err = os.Symlink(h.join(name), standIn.join(name))
		}
	}
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return standIn, err
}

// NamesPage reports whether an argument is the name of an HTML file.
func NamesPage(arg string) bool {
	return slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(arg)))
}

// SavePage writes a report, for its owner's eyes: it quotes their files and conversations.
func SavePage(name, page string) error {
	path, err := expandPath(name)
	if info, statErr := os.Stat(path); statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, []byte(page), 0o600) // a device or a pipe must not be replaced
	} else if err == nil {
		err = fsutil.WriteFile(path, []byte(page), 0o600)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return &Problem{Cause: "the page could not be written to " + name + ": " + failed.Err.Error(), Advice: "Give --html a file in a folder that you can write to."}
	}
	return err
}
