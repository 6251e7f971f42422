package grant

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// Unlike a deny pattern, which matches whatever a command might be, a grant
// covers only what a command certainly is.

// exactly is a call as a prompt shows it, and so as an answer covers it.
func exactly(call tool.Call) string {
	switch effects := call.Effects; {
	case effects.Command != "":
		return "in " + effects.Dir + ": " + effects.Command
	case len(effects.Writes)+len(effects.Removes) > 0:
		return call.Name + " " + strings.Join(slices.Concat(effects.Writes, effects.Removes), " ")
	}
	return call.Name + " " + string(call.Args)
}

// coversCall reports whether grants stand in for the approval of a call.
func coversCall(grants []Grant, call tool.Call) bool {
	var exact, patterns, hosts, paths []string
	for _, g := range grants {
		exact, patterns, paths = append(exact, g.Exact...), append(patterns, g.Commands...), append(paths, g.Paths...)
		if len(g.Secrets) == 0 {
			hosts = append(hosts, g.Hosts...)
		}
	}
	effects := call.Effects
	switch touched := slices.Concat(effects.Writes, effects.Removes); {
	case slices.Contains(exact, exactly(call)), effects.Command != "" && slices.Contains(patterns, effects.Command):
		return true
	case tool.IsServed(call.Name):
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return tool.IsServed(pattern) && wildMatch(strings.ReplaceAll(pattern, "-", "_"), call.Name)
		})
	case effects.Confirm != "" || effects.Input != "":
		return false
	case effects.Command != "":
		return coversLine(effects.Command, patterns, hosts)
	default:
		return len(touched) > 0 && !slices.ContainsFunc(touched, func(p string) bool { return !within(p, paths) })
	}
}

func coversLine(line string, patterns, hosts []string) bool {
	script, err := shellscan.Parse(line)
	if err != nil {
		return false
	}
	granted, remoteGranted := false, false
	for _, c := range script.Commands {
		if !c.Remote {
			remoteGranted = c.Program() == "ssh" && slices.ContainsFunc(hosts, func(host string) bool { return hostMatches(host, sshHost(c)) })
		}
		switch {
		case !c.Remote && policy.RedirectsToFile(c):
			return false
		case remoteGranted, slices.ContainsFunc(patterns, func(pattern string) bool { return commandMatches(pattern, c) }):
			granted = true
		case !policy.OnlyReads(c):
			return false
		}
	}
	return granted
}

// commandMatches compares word by word. A * within a word matches within one
// argument, and a * of its own at the end matches any further arguments.
func commandMatches(pattern string, c shellscan.Command) bool {
	wanted := strings.Fields(pattern)
	for i, want := range wanted {
		if want == "*" && i == len(wanted)-1 && i > 0 {
			return true
		}
		if i >= len(c.Words) || strings.Contains(c.Words[i].Text, shellscan.Unknown) {
			return false
		}
		word := c.Words[i].String()
		if word != want && (!wildMatch(want, word) || slices.Contains(strings.Split(word, "/"), "..")) {
			return false
		}
	}
	return len(wanted) == len(c.Words)
}

// wildMatch is path.Match with a * that also matches slashes.
func wildMatch(pattern, s string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(s, "/", "\x00"))
	return matched
}

func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		relative, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(relative)
	})
}

func hostMatches(pattern, host string) bool {
	return host != "" && !strings.Contains(host, shellscan.Unknown) && wildMatch(strings.ToLower(pattern), strings.ToLower(host))
}

// sshHost is where an ssh command goes, or "" if an option could redirect it or run something here.
func sshHost(c shellscan.Command) string {
	args := shellscan.SplitLeading(c.Words[1:], "-i -l -p -o -F -J")
	if !args.Only("-i -l -p -n -q -t -T") {
		return ""
	}
	destination := args.Operand(0)
	return destination[strings.LastIndex(destination, "@")+1:]
}

// coversSecret reports whether grants give a secret to a line. A grant that
// names hosts gives it only to a line whose URLs are all on them.
func coversSecret(grants []Grant, name, line string) bool {
	return slices.ContainsFunc(grants, func(g Grant) bool {
		return slices.Contains(g.Secrets, name) && (len(g.Hosts) == 0 || onlyReaches(line, g.Hosts))
	})
}

func onlyReaches(line string, hosts []string) bool {
	script, err := shellscan.Parse(line)
	if err != nil {
		return false
	}
	reaches := false
	for _, c := range script.Commands {
		for _, word := range c.Words {
			_, rest, isURL := strings.Cut(word.Text, "://")
			if !isURL {
				continue
			}
			authority, _, _ := strings.Cut(rest, "/")
			address, err := url.Parse("//" + authority[strings.LastIndex(authority, "@")+1:])
			if err != nil || !slices.ContainsFunc(hosts, func(host string) bool { return hostMatches(host, address.Hostname()) }) {
				return false
			}
			reaches = true
		}
	}
	return reaches
}

// GivesSecret reports whether grants let a secret go to a host.
func GivesSecret(grants []Grant, name, host string) bool {
	return slices.ContainsFunc(grants, func(g Grant) bool {
		return slices.Contains(g.Secrets, name) && (len(g.Hosts) == 0 || slices.ContainsFunc(g.Hosts, func(pattern string) bool { return hostMatches(pattern, host) }))
	})
}
