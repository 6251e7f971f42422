// Package trace reads stack traces, wherever they were printed.
package trace

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Frame is one place in a trace.
type Frame struct {
	Path     string // as printed, with forward slashes
	Line     int
	Function string // its bare name, or ""
}

// format reads frames with the groups path, line and, if there is one, fn.
type format struct {
	pattern *regexp.Regexp
	python  bool // the innermost frame comes last
	java    bool // the folder is the package's
	loose   bool // any mention of a line, which alone makes no trace
}

// The patterns do not rely on line ends, which a shell or a log may have lost. The first to match a stretch wins.
var formats = sync.OnceValue(func() []format {
	const path, line = `(?P<path>(?:[A-Za-z]:)?[\w@~./\\+\[\]-]*[\w\]]\.[A-Za-z]\w{0,5})`, `(?P<line>\d{1,7})`
	const spaced = `(?P<path>[^()\n"]+?\.[A-Za-z]\w{0,5})`
	return []format{
		{pattern: regexp.MustCompile(`File "(?P<path>[^"\n]+\.\w+)", line ` + line + `(?:, in (?P<fn>\w+))?`), python: true},
		{pattern: regexp.MustCompile(`\bat (?:[\w.@-]*/)*(?P<fn>[\w$.<>]+)\((?P<path>[\w$]+\.(?:java|kt|scala|groovy)):` + line + `\)`), java: true},
		{pattern: regexp.MustCompile(`\bat (?:async |new )?(?P<fn>[\w$.<>#]+)(?: \[as \w+\])? \(` + spaced + `(?:\?[^:\s]*)?:` + line + `:\d+\)`)}, // Node
		{pattern: regexp.MustCompile(`\bat (?P<fn>[\w.<>]+)\([^()\n]*\) in ` + spaced + `:line ` + line)},                                          // .NET
		{pattern: regexp.MustCompile(`(?P<fn>[\w./*()\[\]-]+)\([^()\n]*\)\s+(?P<path>(?:[A-Za-z]:)?[^\s:]+\.go):` + line + `(?: \+0x[0-9a-f]+)?`)}, // Go
		{pattern: regexp.MustCompile(`\d+: +(?:0x\w+ - )?(?P<fn>\S+(?: as \S+)?)\s+at (?P<path>\S+\.rs):` + line + `(?::\d+)?`)},                   // Rust
		{pattern: regexp.MustCompile(path + `:` + line + ":in [`'](?P<fn>[^'\n]+)'")},                                                              // Ruby
		{pattern: regexp.MustCompile(`\bat (?:async )?'?(?:[a-z-]+://)?` + path + `:` + line + `:\d+`)},
		{pattern: regexp.MustCompile(`#\d+ ` + path + `\(` + line + `\)`)}, // PHP
		{pattern: regexp.MustCompile(path + `(?::|\(| on line |, line )` + line), loose: true},
	}
})

const maxFrames = 200

type sighting struct {
	Frame
	at     int
	format format
}

// Parse returns the frames in text, the innermost first, and the words around them.
func Parse(text string) (frames []Frame, rest string) {
	seen, rest := sight(text)
	slices.SortStableFunc(seen, func(a, b sighting) int { return cmp.Compare(a.depth(text), b.depth(text)) })
	for _, s := range seen {
		i := slices.IndexFunc(frames, func(f Frame) bool {
			return f.Line == s.Line && strings.TrimPrefix(f.Path, "./") == strings.TrimPrefix(s.Path, "./")
		})
		if i < 0 {
			frames = append(frames, s.Frame)
		} else if frames[i].Function == "" {
			frames[i].Function = s.Function
		}
	}
	return frames[:min(len(frames), maxFrames)], rest
}

// depth orders frames. The root of a chain of exceptions is the first in Python, and the last in Java.
func (s sighting) depth(text string) int {
	switch {
	case s.format.loose:
		return len(text)*len(text) + s.at
	case s.format.python:
		return len(text)*(strings.Count(text[:s.at], "Traceback (")-1) - s.at
	case s.format.java:
		return s.at - len(text)*strings.Count(text[:s.at], "Caused by:")
	}
	return s.at
}

func sight(text string) (seen []sighting, rest string) {
	left := []byte(text)
	for _, f := range formats() {
		for _, match := range f.pattern.FindAllSubmatchIndex(left, 10*maxFrames) {
			group := func(name string) string {
				if i := f.pattern.SubexpIndex(name); i >= 0 && match[2*i] >= 0 {
					return text[match[2*i]:match[2*i+1]]
				}
				return ""
			}
			frame := Frame{Path: strings.ReplaceAll(group("path"), `\`, "/"), Function: bare(group("fn"))}
			frame.Line, _ = strconv.Atoi(group("line")) // a few digits
			if names := strings.Split(group("fn"), "."); f.java && len(names) > 2 {
				frame.Path = strings.Join(names[:len(names)-2], "/") + "/" + frame.Path
			}
			seen = append(seen, sighting{frame, match[0], f})
			for i := match[0]; i < match[1]; i++ {
				left[i] = '\n'
			}
		}
	}
	return seen, strings.Join(strings.Fields(string(left)), " ")
}

// bare strips a function's name of its owner, and of what compilers add for closures.
func bare(qualified string) string {
	names := strings.FieldsFunc(qualified, func(r rune) bool { return strings.ContainsRune(" .:#$/()*[]?!", r) })
	for _, name := range slices.Backward(names) {
		isHash := len(name) == 17 && name[0] == 'h'
		switch {
		case name == "<anonymous>":
			return ""
		case !isHash && !strings.ContainsAny(name, "<>{") && strings.Trim(strings.TrimPrefix(name, "func"), "0123456789") != "":
			return name
		}
	}
	return ""
}

// Holds reports whether text holds a trace that passes through a project's own
// code. It costs next to nothing on a text with no sign of one.
func Holds(text string) bool {
	signs := []string{"  at ", "\tat ", ") at ", `", line `, "goroutine ", "panicked at ", ".rb:", ".js:", ".ts:", ".java:", "Stack trace:"}
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) {
		return false
	}
	seen, _ := sight(text)
	return slices.ContainsFunc(seen, func(s sighting) bool { return !s.format.loose && s.InLibrary() == "" })
}

// InLibrary returns the frame's path within an installed package or a language's runtime, or "" if it is in neither.
func (f Frame) InLibrary() string {
	path := "/" + f.Path
	for _, mark := range []string{"/node_modules/", "/site-packages/", "/dist-packages/", "/gems/", "/pkg/mod/", "/.cargo/", "/rustc/",
		"/usr/local/go/", "/usr/lib/go", "/libexec/src/", "/lib/python", "/lib/ruby/", "/node:"} {
		if i := strings.LastIndex(path, mark); i >= 0 {
			return path[i+len(mark):]
		}
	}
	return ""
}
