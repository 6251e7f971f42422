package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
)

// move pairs a Hermes profile with the home that it goes into.
type move struct {
	from hermes.Profile
	to   Home
}

// ImportHermes brings over a Hermes home and its profiles.
func (h Home) ImportHermes(ctx context.Context, options HermesImport) (HermesReport, error) {
	root, err := hermes.Find(options.Dir)
	if err != nil {
		return HermesReport{}, Usagef("Name the folder, as in `assay import hermes ~/.hermes`.", "%v", err)
	}
	if isBelow(h.Root(), root.Dir) {
		return HermesReport{}, Usagef("Set ASSAY_HOME to a folder outside it.", "Assay's home is within %s, which the import must not change", root.Dir)
	}
	report := HermesReport{Source: root.Dir, DryRun: options.DryRun, Cutover: options.Cutover, Warnings: []string{}}
	moves, unmoved := h.moves(root)
	for _, next := range moves {
		if warning := loginWarning(next); warning != "" {
			report.Warnings = append(report.Warnings, next.to.secrets.Text(warning))
		}
	}
	running := checkStopped(moves)
	if options.Cutover && options.DryRun && running != nil {
		report.Warnings, options.Cutover = append(report.Warnings, running.Error()), false
	}
	for _, warning := range report.Warnings {
		options.Warn(warning)
	}
	if options.Cutover && running != nil {
		return report, running
	}
	for i, next := range moves {
		m := &migration{source: next.from.Home, root: root, profile: next.from.Name, dryRun: options.DryRun, options: options}
		m.report = &ProfileReport{Name: m.profile, Source: m.source.Dir, Home: next.to.Dir, Counts: []ImportCount{}, Notes: []string{}, Offers: []ImportOffer{}, Left: []LeftBehind{}}
		report.Profiles = append(report.Profiles, m.report)
		if i == 0 {
			m.report.Left = append(m.report.Left, unmoved...)
		}
		if err := m.into(ctx, next, moves); err != nil {
			return report, err
		}
	}
	return report, nil
}

// isBelow follows links as far as path exists.
func isBelow(path, dir string) bool {
	outer, err := os.Stat(dir)
	for err == nil && path != filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if inner, err := os.Stat(path); err == nil && os.SameFile(inner, outer) {
			return true
		}
		path = filepath.Dir(path)
	}
	return false
}

// moves sends the source itself into this home, and each of its profiles into the profile of that name.
func (h Home) moves(root hermes.Home) (moves []move, left []LeftBehind) {
	moves = []move{{hermes.Profile{Home: root, Name: DefaultProfile}, h}}
	profiles, problems := root.Profiles()
	for _, problem := range problems {
		left = append(left, LeftBehind{problem.Path, problem.Cause})
	}
	for _, profile := range profiles {
		switch home, err := h.Profile(profile.Name); {
		case err != nil:
			left = append(left, LeftBehind{profile.Dir, "a profile's name is up to 64 letters, digits, - and _"})
		case home.Dir == h.Root() || slices.ContainsFunc(moves, func(m move) bool { return m.to.Dir == home.Dir }):
			left = append(left, LeftBehind{profile.Dir, "another profile goes by that name; import it with `assay -p NAME import hermes DIR`"})
		default:
			moves = append(moves, move{profile, home})
		}
	}
	return moves, left
}

// checkStopped looks at every profile, since one gateway can serve them all.
func checkStopped(moves []move) error {
	for _, next := range moves {
		if sign := next.from.Running(time.Now()); sign != "" {
			return &Problem{
				Cause:  fmt.Sprintf("Hermes is still running in %s (%s), so jobs would fire twice and none was resumed", next.from.Dir, sign),
				Advice: "Stop it with `hermes gateway stop`, and with `hermes gateway uninstall` if it is a service. Then run this again.",
			}
		}
	}
	return nil
}

func (m *migration) into(ctx context.Context, this move, all []move) error {
	target, discard, err := openForImport(this.to, m.dryRun)
	if err != nil {
		return err
	}
	defer discard()
	m.App = target
	if !m.dryRun {
		release, err := m.Store.Claim("hermes import")
		if errors.Is(err, journal.ErrClaimed) {
			return &Problem{Cause: "another import into " + m.Home.Dir + " is running", Advice: "Wait for it to end."}
		} else if err != nil {
			return err
		}
		defer release()
	}
	steps := slices.Concat([]importStep{{name: m.source.Dir, run: (*migration).begin, slow: true}}, importSteps(), []importStep{{name: "grants", run: (*migration).offerGrants}})
	for _, step := range steps {
		if step.slow {
			m.progress("Reading " + step.name + "…")
		}
		if err := errors.Join(step.run(m, ctx), ctx.Err()); err != nil {
			return fmt.Errorf("the import stopped at %s: %w\nWhat has arrived is kept, and the next run goes on from there", step.name, m.Home.explain(err))
		}
	}
	m.noteVaulted()
	m.leaveTheRest()
	m.report.Counts = slices.DeleteFunc(m.report.Counts, func(c ImportCount) bool { return c.Added+c.Present == 0 })
	if this.from.Active {
		if err := m.importStickiness(this.to); err != nil {
			return err
		}
	}
	if !m.options.Cutover {
		return nil
	}
	if err := checkStopped(all); err != nil { // it may have been started meanwhile
		return err
	}
	for _, step := range steps {
		if step.cutover != nil && err == nil {
			err = step.cutover(m, ctx)
		}
	}
	return err
}

// openForImport lets a dry run leave a home that has no store without one.
func openForImport(home Home, dryRun bool) (a *App, discard func(), err error) {
	remove := func() {}
	if _, err := os.Stat(home.journal()); dryRun && err != nil {
		scratch, err := os.MkdirTemp("", "assay-import-")
		if err != nil {
			return nil, nil, err
		}
		remove = func() { _ = os.RemoveAll(scratch) }
		standIn := ScratchHome(scratch)
		standIn.secrets = home.secrets
		for _, name := range []string{"config.toml", "SOUL.md"} {
			if _, err := os.Stat(home.join(name)); err == nil {
				_ = os.Symlink(home.join(name), standIn.join(name)) // without it, a clash only goes unmentioned
			}
		}
		home = standIn
	}
	if a, err = Open(home); err != nil {
		remove()
		return nil, nil, err
	}
	return a, func() { _ = a.Close(); remove() }, nil
}

// begin reads what every step may need, and learns the secrets that must be masked.
func (m *migration) begin(context.Context) error {
	if err := m.Home.unlock(); err != nil {
		return err
	}
	marks, err := m.Store.About(journal.TopicCarried)
	m.carried, m.through, m.met, m.planned = map[string]bool{}, map[string]int64{}, map[string]bool{}, map[string]string{}
	for _, entry := range marks {
		if mark, ok := entry.Body.(*journal.Carried); ok {
			m.carried[mark.Fingerprint] = true
			if mark.Through > 0 {
				m.through[mark.Fingerprint] = mark.Through
			}
		}
	}
	var unread [3][]hermes.Problem
	m.env, unread[0] = m.source.Env()
	m.auth, unread[1] = sourceAuth(m.source, m.root)
	m.settings, unread[2] = m.source.Config()
	m.learnSecrets()
	m.leaveUnread(slices.Concat(unread[:]...))
	return err
}

// sourceAuth adds the root's tokens to those that must be masked, since a profile may borrow its logins.
func sourceAuth(source, root hermes.Home) (hermes.Auth, []hermes.Problem) {
	auth, problems := source.Auth()
	if source != root {
		shared, _ := root.Auth()
		auth.Tokens = append(auth.Tokens, shared.Tokens...)
	}
	return auth, problems
}

func (m *migration) importStickiness(home Home) error {
	const noun = "choice of profile"
	if m.wasCarried(noun, m.profile) {
		return nil
	}
	switch sticky, err := home.StickyProfile(); {
	case err != nil:
		return err
	case sticky != DefaultProfile && sticky != home.ProfileName():
		m.leave("active_profile", "Assay already uses the profile "+sticky)
		return nil
	case !m.dryRun:
		if err := home.UseProfile(m.profile); err != nil {
			return err
		}
	}
	m.note("This is the profile in use when none is named, as in Hermes. `assay profile use default` changes that.")
	return m.markCarried(noun, m.profile)
}

// leaveTheRest names the folders that no step reads.
func (m *migration) leaveTheRest() {
	for _, rest := range []LeftBehind{
		{"mcp-tokens", "OAuth tokens are never copied"},
		{"plugins", "Assay runs no Python plugins"},
		{"hooks", "set them up as [hooks.NAME] in config.toml"},
		{"skill-bundles", "Assay has no bundles; name several skills with -s"},
		{"pending", "these writes were never approved; approve them in Hermes and import again"},
		{"sessions", "conversations are read from state.db; these files are not"},
		{"cron/output", "what past runs printed is not copied"},
		{"checkpoints", "Assay's undo starts with its own first turn"},
	} {
		entries, _ := os.ReadDir(m.source.Path(rest.What))
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") }) {
			m.leave(rest.What+"/", rest.Why)
		}
	}
}
