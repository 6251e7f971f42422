package scan

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var startupNames = [...]string{
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases",
	".zshenv", ".zprofile", ".zshrc", ".zlogin", ".kshrc", ".cshrc", ".tcshrc", ".config/fish/config.fish",
}

// StartupFiles returns the shell start-up files that exist in a user's home folder, or where ZDOTDIR points.
func StartupFiles(userHome string) []string {
	paths := existing(userHome, startupNames[:]...)
	if dir := os.Getenv("ZDOTDIR"); dir != "" && dir != userHome {
		paths = append(paths, existing(dir, ".zshenv", ".zprofile", ".zshrc", ".zlogin")...)
	}
	return paths
}

func isStartupFile(path string) bool {
	return slices.ContainsFunc(startupNames[:], func(name string) bool { return filepath.Base(name) == filepath.Base(path) })
}

// Histories returns the files in which shells and other prompts keep what a user typed.
func Histories(userHome string) []string {
	return slices.Concat(
		existing(userHome, ".bash_history", ".zhistory", ".sh_history", ".history", ".histfile",
			".python_history", ".node_repl_history", ".psql_history", ".mysql_history", ".sqlite_history", ".rediscli_history"),
		existing(cmp.Or(os.Getenv("ZDOTDIR"), userHome), ".zsh_history"),
		existing(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(userHome, ".local/share")), "fish/fish_history"),
		existing("", os.Getenv("HISTFILE")),
	)
}

func existing(dir string, names ...string) (paths []string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}

// IsEnvFile recognises .env, .env.local, .envrc and prod.env.
func IsEnvFile(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")
}

// maxListed keeps the search for env files quick in a large tree.
const maxListed = 1000

// EnvFiles returns the env files in a folder, and those down to depth levels below
// it that are among the nearest maxListed entries.
func EnvFiles(root string, depth int) (paths []string) {
	listed := 0
	for level := []string{root}; depth >= 0; depth-- {
		var next []string
		for _, dir := range level {
			if listed >= maxListed {
				return paths
			}
			entries, _ := os.ReadDir(dir) // what cannot be listed here, a command cannot list either
			listed += len(entries)
			for _, entry := range entries {
				switch name := entry.Name(); {
				case !entry.IsDir() && IsEnvFile(name):
					paths = append(paths, existing(dir, name)...)
				case entry.IsDir() && name[0] != '.' && name != "node_modules" && name != "vendor":
					next = append(next, filepath.Join(dir, name))
				}
			}
		}
		level = next
	}
	return paths
}
