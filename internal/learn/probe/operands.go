package probe

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/skill/lines"
)

// inputsOf returns the words of a command that must name something that exists.
func inputsOf(c shellscan.Command) (inputs []shellscan.Word) {
	for _, redirect := range c.Redirects {
		if redirect.Mode == shellscan.Read {
			inputs = append(inputs, redirect.Target)
		}
	}
	if len(c.Words) == 0 {
		return inputs
	}
	inputs = append(inputs, c.Words[0])
	switch program := strings.TrimRight(c.Program(), "0123456789."); {
	case shellscan.Among(program, "cat less head tail wc cd pushd source") || c.Program() == ".":
		inputs = append(inputs, shellscan.Split(c.Words[1:], "").Operands...)
	case shellscan.Among(program, "python node ruby perl php") || shellscan.IsShell(program):
		inputs = append(inputs, c.Words[1:min(2, len(c.Words))]...)
	case program == "cp":
		if args := shellscan.Split(c.Words[1:], ""); !args.Has("-t") {
			inputs = append(inputs, args.Operands[:max(0, len(args.Operands)-1)]...)
		}
	}
	return inputs
}

// fixedPath returns a word that names the same file whatever the project, or "".
func (r *reading) fixedPath(word shellscan.Word) string {
	name := word.String()
	within, own := strings.CutPrefix(name, r.dir+"/")
	top, rest, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	switch {
	case !word.Known(), strings.Contains(name, "..."), strings.ContainsAny(within, " {}"):
		return ""
	case own:
		if r.page.saysOf(within, re().setUp) || r.wasMade(name) {
			return ""
		}
		return name
	case !strings.HasPrefix(name, "/") && top != "~", rest == "", r.unsettled, r.wasMade(name):
		return ""
	case shellscan.Among(top, "tmp dev proc sys run mnt media Volumes"), strings.HasPrefix(name, "/var/tmp/"), strings.HasPrefix(name, "/var/run/"):
		return "" // these come and go
	case shellscan.Among(top, "app api root work workspace workspaces data input inputs output outputs results"):
		return "" // a route, or a container's layout
	case re().blankName.MatchString(name), shellscan.Among(path.Ext(name), ".log .pid .lock .sock"), r.page.saysOf(name, re().setUp):
		return ""
	}
	return name
}

func (r *reading) noteMade(name string) {
	if name = strings.TrimRight(name, "/"); strings.HasPrefix(name, "~/") || strings.HasPrefix(name, "/") {
		r.made = append(r.made, name)
	}
}

// wasMade reports whether an earlier command was given the path, a folder above it, or something in it.
func (r *reading) wasMade(name string) bool {
	return slices.ContainsFunc(r.made, func(made string) bool {
		return strings.HasPrefix(name+"/", made+"/") || strings.HasPrefix(made, strings.TrimRight(name, "/")+"/")
	})
}

// credentialsIn returns the keys that a command expects in its environment.
// Other variables, such as $FILE, are mostly blanks for the reader to fill in.
func (r *reading) credentialsIn(line lines.Line, c shellscan.Command) (names []string) {
	if !strings.Contains(line.Text, "$") || shellscan.Among(c.Program(), "echo printf test [") {
		return nil
	}
	for _, found := range re().variable.FindAllStringSubmatch(line.Text, -1) {
		name, hasDefault := found[1], found[2] != ""
		if !hasDefault && isCredential(name) && !r.sets(name) && !r.page.callsOptional(name) {
			names = append(names, name)
		}
	}
	return names
}

// isCredential wants the name of a service in front: $API_KEY is a blank.
func isCredential(name string) bool {
	words := strings.Split(name, "_")
	return shellscan.Among(words[len(words)-1], "KEY TOKEN SECRET PASSWORD") &&
		!shellscan.Among(words[0], "KEY TOKEN SECRET PASSWORD API ACCESS AUTH BEARER CLIENT PRIVATE PUBLIC REFRESH SESSION CACHE NEW OLD MY YOUR")
}

func (r *reading) sets(variable string) bool {
	return strings.Contains(r.page.body, variable+"=") || strings.Contains(r.page.body, variable+":") || r.operands[variable]
}

// endpointOf returns the host and port of the first address that a fetching command is given.
func endpointOf(c shellscan.Command) string {
	if !shellscan.Among(c.Program(), "curl wget http https xh") && (c.Program() != "git" || !slices.Contains(c.Args(), "clone")) {
		return ""
	}
	for _, word := range shellscan.Split(c.Words[1:], "-d -e -F -H -x --data --data-urlencode --proxy --referer").Operands {
		scheme, rest, _ := strings.Cut(word.Text, "://")
		port := map[string]string{"http": "80", "https": "443"}[scheme]
		if port == "" {
			continue
		}
		authority := rest[:strings.IndexAny(rest+"/", "/?#")]
		u, err := url.Parse(scheme + "://" + authority)
		if err != nil || !isHost(u.Hostname()) {
			return ""
		}
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	}
	return ""
}

func isHost(host string) bool {
	if net.ParseIP(host) != nil || host == "localhost" {
		return true
	}
	return strings.Contains(host, ".") && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" && !re().blankName.MatchString(host)
}
