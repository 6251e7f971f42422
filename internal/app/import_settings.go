package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/hermes"
)

// changes is a group of settings that make sense only together.
type changes []config.Change

// with adds a key of a table, unless its value is empty.
func (c changes) with(table, key, value string) changes {
	if value == "" || value == "[]" {
		return c
	}
	return append(c, config.Change{Key: table + "." + key, Value: value})
}

func positive(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func falseIf(off bool) string {
	if off {
		return "false"
	}
	return ""
}

func (m *migration) importSettings(context.Context) error {
	const mostSteps = 1_000_000
	s := m.settings
	if s.MaxTurns == hermes.NoLimit {
		s.MaxTurns = mostSteps
	}
	for _, change := range changes(nil).
		with("agent", "max_steps", positive(min(s.MaxTurns, mostSteps))).
		with("terminal", "timeout", positive(s.Terminal.Timeout)).
		with("approvals", "timeout", positive(s.ApprovalTimeout)).
		with("memory", "enabled", falseIf(s.MemoryOff)).
		with("memory", "user_modeling", falseIf(s.UserProfileOff)).
		with("memory", "skill_generation", falseIf(s.SkillCreationOff)).
		with("skills", "extra_dirs", config.List(m.externalDirs())) {
		if err := m.configure("setting", change.Key, func() (changes, error) { return changes{change}, nil }); err != nil {
			return err
		}
	}
	if s.ApprovalsOff {
		m.leave("config.yaml: approvals.mode", "Assay has no standing switch for that; pass --yolo, or add grants")
	}
	for _, key := range s.Restraints {
		m.leave("config.yaml: "+key, insteadOf(key))
	}
	if len(s.Others) > 0 {
		m.leave("config.yaml: "+strings.Join(s.Others, ", "), "Assay has no such settings")
	}
	if err := m.noteLaterEdits(); err != nil {
		return err
	}
	return m.importBackend(s.Terminal)
}

// noteLaterEdits goes by the file's time, since a digest of it would be one of any key in it.
func (m *migration) noteLaterEdits() error {
	const noun, first = "reading of config.yaml", "first"
	info, err := os.Stat(m.source.Path("config.yaml"))
	if err != nil {
		return nil //nolint:nilerr // A file that cannot be read has been named already.
	}
	saved := strconv.FormatInt(info.ModTime().UnixNano(), 10)
	if m.wasCarried(noun, saved) {
		return nil
	}
	if m.wasCarried(noun, first) {
		m.note("config.yaml has changed since the last import. Models, settings and MCP servers that arrived before stay as they are; change them with `assay config set`.")
	}
	return m.markCarried(noun, first, saved)
}

func insteadOf(restraint string) string {
	switch restraint {
	case "agent.system_prompt":
		return "the agent will not be told it; put the words in Assay's SOUL.md"
	case "agent.disabled_toolsets":
		return "those tools are on in Assay; `assay chat -t TOOLSETS` limits one conversation"
	}
	return "Assay's agent does not wait for your approval of each such write"
}

// externalDirs leaves out those that Hermes passes over: Assay would warn of a missing one at every start.
func (m *migration) externalDirs() (dirs []string) {
	for _, dir := range m.settings.ExternalDirs {
		path, _ := expandPath(dir) // one that cannot be expanded is not there
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			m.leave("skills.external_dirs: "+dir, "there is no such folder")
		} else if !isBelow(path, m.source.Path("skills")) { // those are copied
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (m *migration) importBackend(t hermes.Terminal) error {
	const table, instead = "terminal", "; until you set terminal.backend, commands run on this machine, in the sandbox"
	backend := changes(nil).with(table, "backend", t.Backend)
	switch {
	case t.Backend == "" || t.Backend == "local":
		if t.Dir != "" && t.Dir != "." {
			m.leave("config.yaml: terminal.cwd", "Assay works in the folder where you start it")
		}
		return nil
	case t.Backend == "docker" && t.DockerImage != "":
		backend = backend.with(table, "image", t.DockerImage)
	case t.Backend == "ssh" && t.SSHHost != "":
		var options []string
		if t.SSHPort != "" && t.SSHPort != "22" {
			options = append(options, "-p", t.SSHPort)
		}
		if t.SSHKey != "" {
			options = append(options, "-i", t.SSHKey)
		}
		backend = backend.with(table, "host", strings.TrimPrefix(t.SSHUser+"@"+t.SSHHost, "@")).with(table, "ssh_options", strings.Join(options, " "))
		if t.Dir != "." && t.Dir != "~" {
			backend = backend.with(table, "dir", t.Dir)
		}
	case t.Backend == "docker" || t.Backend == "ssh":
		m.leave("config.yaml: terminal.backend", "it names no image or host"+instead)
		return nil
	default:
		m.leave("config.yaml: terminal.backend", "Assay has no "+t.Backend+" backend"+instead)
		return nil
	}
	return m.configure("setting", "terminal.backend", func() (changes, error) { return backend, nil })
}

// unfit is why something of the source's has no equal in Assay.
type unfit string

func (u unfit) Error() string { return string(u) }

// isUnfit tells an error that leaves one setting behind from one that stops the import.
func isUnfit(err error) bool {
	_, ok := errors.AsType[unfit](err)
	return ok || IsUsage(err) || errors.Is(err, errUnfitKey)
}

// configure writes a group of settings once, unless the user has set key, or anything in the table of that name.
func (m *migration) configure(noun, key string, plan func() (changes, error)) error {
	if m.wasCarried(noun, key) {
		m.present(noun, 1)
		return nil
	}
	group, err := plan()
	differs := false
	for _, change := range group {
		wanted, mistake := config.Check(change)
		now, _ := m.Config.Get(change.Key) // a table that is not there has no value
		differs = differs || now.Text != wanted.Text
		if err = cmp.Or(err, mistake, checkProviderChange(change)); err == nil && len(m.Home.secrets.Find(change.Value)) > 0 {
			err = unfit(change.Key + " would hold a key in plain text")
		}
	}
	if isUnfit(err) {
		m.leave(key, err.Error())
		return nil
	} else if err != nil || len(group) == 0 {
		return err
	}
	if differs && m.isConfigured(key) {
		m.leave(key, "Assay's config.toml sets it already, and that was kept")
		return nil
	}
	return m.once(noun, key, func() (err error) {
		if err = m.Home.ChangeConfig(group...); err == nil {
			m.Config, err = m.Home.LoadConfig()
		}
		return err
	})
}

func (m *migration) isConfigured(key string) bool {
	return slices.ContainsFunc(m.Config.Settings(), func(s config.Setting) bool {
		return strings.HasPrefix(s.Key+".", key+".") && config.LineOf(m.Home.Config(), s.Key) > 0
	})
}
