package grounding

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/text"
)

// Limits on looking for a suggestion.
const (
	maxEntries   = 5000 // read from one folder, and visited in one search
	maxNameBytes = 255
	minSuggested = 3 // letters: any shorter name is one slip from many
)

// list returns the names in dir, sorted, and whether that is all of them.
func list(dir string) (names []string, complete bool) {
	folder, err := os.Open(dir + "/.") // the dot keeps a named pipe from being opened
	if err != nil {
		return nil, false
	}
	defer folder.Close()
	names, _ = folder.Readdirnames(maxEntries) // an empty folder gives io.EOF
	slices.Sort(names)
	return names, len(names) < maxEntries
}

// nearestPath returns what a missing path most plausibly meant, or "".
func (w *walk) nearestPath(path string) string {
	path = strings.TrimRight(path, "/")
	if strings.Contains(path, "*") {
		return ""
	}
	respelt, rest := existingPart(path)
	for rest != "" {
		name, after, _ := strings.Cut(rest, "/")
		names, _ := list(respelt)
		near := nearestName(name, names)
		if near == "" || !missing(respelt+"/"+name) {
			return w.elsewhere(path)
		}
		respelt, rest = existingPart(respelt + "/" + near + "/" + after)
	}
	return respelt
}

// nearestName prefers the same name with another extension to a misspelling.
func nearestName(name string, names []string) string {
	if len(name) > maxNameBytes {
		return ""
	}
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
		return stem(name) == "" || !strings.EqualFold(stem(other), stem(name))
	})
	if len(alike) > 0 {
		return slices.MinFunc(alike, func(a, b string) int { return text.Distance(a, name) - text.Distance(b, name) })
	}
	// A shared extension must not make two short names look alike.
	near := text.Nearest(name, names)
	if max(len(stem(name)), len(stem(near))) < minSuggested && stem(name) != "" {
		return ""
	}
	if near != "" && filepath.Ext(near) == filepath.Ext(name) && stem(name) != "" && text.Nearest(stem(name), []string{stem(near)}) == "" {
		return ""
	}
	return near
}

// elsewhere looks for a file of the same name in other folders, nearest first.
func (w *walk) elsewhere(path string) string {
	top := w.start
	if top == "" { // a file tool's path: search from as much of it as exists
		top, _ = existingPart(path)
	}
	if top == "/" || top == w.home {
		return ""
	}
	name, visited := filepath.Base(path), 0
	for queue := []string{top}; len(queue) > 0 && visited < maxEntries; queue = queue[1:] {
		dir := queue[0]
		if info, err := os.Lstat(dir); dir != top && (err != nil || !info.IsDir()) {
			continue
		}
		names, _ := list(dir)
		if slices.Contains(names, name) {
			return dir + "/" + name
		}
		for _, sub := range names {
			if visited++; sub[0] != '.' && !shellscan.Among(sub, "node_modules vendor target __pycache__") {
				queue = append(queue, dir+"/"+sub)
			}
		}
	}
	return ""
}

// nearestProgram returns what a missing program most plausibly meant, or "".
func (w *walk) nearestProgram(c shellscan.Command, name string) string {
	if len(name) > maxNameBytes {
		return ""
	}
	if info, err := os.Stat(c.Path(shellscan.Word{Text: name}, w.start, w.home)); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		return "./" + name
	}
	var names []string
	for _, dir := range w.pathFolders(c) {
		found, _ := list(dir)
		names = append(names, found...)
	}
	// Among equally near names, a version suffix or swapped letters is the likelier slip.
	letters := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	wanted := letters(name)
	likely := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
		return other != name+"3" && (len(other) != len(name) || letters(other) != wanted)
	})
	// Short names lie so close together that one wrong letter is another program: npm, rpm.
	names = slices.DeleteFunc(names, func(other string) bool {
		return !strings.EqualFold(other, name) && (other[0] != name[0] || min(len(name), len(other)) < minSuggested || len(name) == minSuggested && len(other) == minSuggested)
	})
	return text.Nearest(name, append(likely, names...))
}
