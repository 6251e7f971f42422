package app

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/work/cron"
)

const maxScripts = 2000

// importScripts copies all of scripts/, since one script may use another, and returns each as it is stored.
func (m *migration) importScripts() (map[string]string, error) {
	scripts := map[string]string{}
	err := fs.WalkDir(os.DirFS(m.source.Path("scripts")), ".", func(name string, entry fs.DirEntry, err error) error {
		var source string
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
		case entry.IsDir() && slices.Contains([]string{"__pycache__", ".git"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() && slices.Contains([]string{"node_modules", "venv", ".venv"}, entry.Name()):
			m.leave("scripts/"+name, "installed packages are not copied; install them again")
			return fs.SkipDir
		case entry.IsDir():
			return nil
		case len(scripts) == maxScripts:
			m.leave("scripts/"+name+" and those after it", fmt.Sprintf("at most %d scripts are copied", maxScripts))
			return fs.SkipAll
		case !entry.Type().IsRegular():
			err = errors.New("it is a link or another special file")
		default:
			if source, err = readScript(m.source.Path("scripts", name)); strings.ContainsRune(source, 0) {
				err = errors.New("it is not text, so it cannot be checked for keys")
			}
		}
		if err != nil {
			m.leave("scripts/"+name, err.Error())
			return nil
		}
		scripts[name], err = m.carryScript(name, source)
		return err
	})
	return scripts, err
}

// carryScript replaces an earlier copy only if that is still as an import left it.
func (m *migration) carryScript(name, source string) (string, error) {
	source = m.rehoused(source)
	keys, err := m.storeKeys(source)
	if err != nil {
		return "", err
	}
	clean, byHand := cron.WithoutKeys(name, source, keys)
	if len(byHand) > 0 {
		m.note(fmt.Sprintf("In %s a key has been replaced by a mask. Make it read the variable %s instead.", m.Home.scriptPath(name), strings.Join(slices.Compact(byHand), " and ")))
	}
	path, version := m.Home.scriptPath(name), func(content string) string { return name + "\n" + content }
	switch there, err := readScript(path); {
	case m.wasCarried("script", version(clean)):
		m.present("script", 1)
		return clean, nil
	case err == nil && there != clean && !m.wasCarried("script", version(there)):
		m.leave("script "+name, "Assay has its own of that name, which was kept")
		return there, nil
	}
	if !m.dryRun {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := fsutil.WriteFile(path, []byte(clean), 0o700); err != nil {
			return "", err
		}
	}
	m.count("script", 1)
	return clean, m.markCarried("script", version(clean))
}

// scriptName is a script as a job names it here: one of those that were copied, or a path of its own.
func (m *migration) scriptName(theirs string) string {
	if theirs == "" || filepath.IsLocal(theirs) && theirs[0] != '~' {
		return strings.TrimPrefix(theirs, "./")
	}
	if !filepath.IsAbs(theirs) && theirs[0] != '~' {
		theirs = m.source.Path("scripts", theirs)
	}
	path, _ := expandPath(m.rehoused(theirs)) // the survey names one that is missing
	return strings.TrimPrefix(path, m.Home.scripts()+"/")
}

// rehoused points what names Hermes's scripts at their copies.
func (m *migration) rehoused(source string) string {
	homes := []string{m.source.Dir, "$HERMES_HOME", "${HERMES_HOME}"}
	if m.source == m.root {
		homes = append(homes, "~/.hermes", "$HOME/.hermes", "${HOME}/.hermes")
	}
	for _, home := range homes {
		source = strings.ReplaceAll(source, home+"/scripts/", m.Home.scripts()+"/")
	}
	return source
}

// storeKeys puts the keys of a text into the vault, and returns them under the names that they have there.
func (m *migration) storeKeys(source string) (keys []redact.Finding, err error) {
	keys = m.Home.secrets.Find(source)
	for i, key := range keys {
		if name, err := m.storeKey(key.Name, source[key.Start:key.End]); err == nil {
			keys[i].Name = name
		} else if !errors.Is(err, errUnfitKey) {
			return nil, err
		}
	}
	return keys, nil
}

// keysByName is storeKeys for a text in which a name can simply take the key's place.
func (m *migration) keysByName(source string, spell func(name string) string) (string, error) {
	keys, err := m.storeKeys(source)
	for _, key := range slices.Backward(keys) {
		source = source[:key.Start] + spell(key.Name) + source[key.End:]
	}
	return source, err
}
