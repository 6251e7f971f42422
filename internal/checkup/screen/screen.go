// Package screen lays a check-up out for a terminal.
package screen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/checkup"
)

// How much of a finding is shown unless all is asked for.
const (
	mostItems = 3
	mostNames = 8
	mostParts = 5
)

// Options say how to lay a report out.
type Options struct {
	Width int
	All   bool // every item, and not only the first few of each finding
}

// Draw returns the report's lines. Only a command or a path runs past the width, so that it can be copied.
func Draw(report checkup.Report, options Options) []Line {
	s := &sheet{Options: options}
	s.Width = min(s.Width, widest)
	for _, result := range report.Targets {
		s.result(result)
	}
	s.blank()
	s.wrap(0, Strong, checkup.Verdict(report.Counts)+".")
	if s.shortened {
		s.wrap(0, Faint, "--all lists every item, and --html FILE writes them as a page.")
	}
	return s.lines
}

func (s *sheet) result(r checkup.Result) {
	s.blank()
	s.wrap(0, Strong, r.Title()+"  "+checkup.Short(r.Dir))
	s.wrap(0, Faint, r.Scope())
	if len(r.Findings) == 0 {
		s.blank()
		s.wrap(0, Good, "Nothing to mend.")
	}
	for _, f := range r.Findings {
		s.finding(r.Target, f)
	}
	s.histogram(r)
	s.prefixes(r.Prefixes)
	if len(r.Notes) > 0 {
		s.blank()
	}
	for _, note := range r.Notes {
		s.wrap(0, Faint, note)
	}
}

func (s *sheet) finding(target checkup.Target, f checkup.Finding) {
	margin := len("MEDIUM  ")
	tone := map[checkup.Level]Tone{checkup.High: Bad, checkup.Medium: Doubtful, checkup.Low: Faint}[f.Level]
	label := Span{tone, fmt.Sprintf("%-*s", margin, strings.ToUpper(string(f.Level)))}
	s.blank()
	if first := len(s.lines); s.Width >= roomy {
		s.wrap(margin, Strong, f.Title)
		s.lines[first][0] = label
	} else {
		margin = 1
		s.add(Span{tone, strings.TrimSpace(label.Text)})
		s.wrap(margin, Strong, f.Title)
	}
	shown := s.first(len(f.Items), mostItems)
	if (f.Brief || f.Level == checkup.Low && len(f.Items) > mostItems) && !s.All {
		s.names(margin, f.Items)
		shown = 1
	} else {
		for _, item := range f.Items[:shown] {
			s.item(margin, target, item)
		}
		if left := len(f.Items) - shown; left > 0 {
			s.wrap(margin, Faint, "and "+checkup.Number(left)+" more")
		}
	}
	s.hang(margin, "→ ", Plain, f.Remedy)
	commands := []string{f.Command}
	if f.Command == "" {
		for _, item := range f.Items[:shown] {
			commands = append(commands, item.Command)
		}
	}
	for i, command := range commands {
		if command != "" && !slices.Contains(commands[:i], command) {
			s.add(Span{Plain, strings.Repeat(" ", margin+2)}, Span{Typed, command})
		}
	}
}

// first returns how many of n things to show.
func (s *sheet) first(n, most int) int {
	if s.All || n <= most {
		return n
	}
	s.shortened = true
	return most
}

func (s *sheet) names(margin int, items []checkup.Item) {
	var names []string
	for _, item := range items {
		if len(names) < mostNames && !slices.Contains(names, item.Subject) {
			names = append(names, item.Subject)
		}
	}
	list := strings.Join(names, ", ")
	if s.shortened = true; len(names) < len(items) {
		list += " and " + checkup.Number(len(items)-len(names)) + " more"
	}
	s.wrap(margin, Plain, list)
}

func (s *sheet) item(margin int, target checkup.Target, item checkup.Item) {
	said := item.Subject
	if item.Detail != "" {
		said += ": " + item.Detail
	}
	s.hang(margin, "• ", Plain, said)
	if item.Quote != "" {
		s.wrapWith(strings.Repeat(" ", margin+2)+"│ ", Doubtful, item.Quote)
	}
	if place := checkup.Short(target.Place(item)); place != "" && place != item.Subject {
		s.add(Span{Plain, strings.Repeat(" ", margin+2)}, Span{Faint, place})
	}
}

func (s *sheet) histogram(r checkup.Result) {
	if len(r.Histogram) == 0 {
		return
	}
	s.blank()
	s.wrap(0, Strong, "Skills by times loaded")
	most, last := 0, 0
	for i, bar := range r.Histogram {
		if bar.Skills > 0 {
			most, last = max(most, bar.Skills), i
		}
	}
	for _, bar := range r.Histogram[:last+1] {
		s.bar(fmt.Sprintf("  %-6s%6s  ", bar.Label(), checkup.Number(bar.Skills)), bar.Skills, most, "█")
	}
}

func (s *sheet) prefixes(prefixes []checkup.Prefix) {
	if len(prefixes) == 0 {
		return
	}
	s.blank()
	s.wrap(0, Strong, "Sent with every request")
	most := 0
	for _, p := range prefixes {
		most = max(most, p.Bytes)
	}
	nameWidth := max(4, min(26, s.Width-23))
	row := func(name string, bytes, tokens int, measured bool, block string) {
		size := checkup.Number(bytes)
		if !measured {
			size = "~" + size
		}
		s.bar(fmt.Sprintf("  %s %10s %8s ", pad(name, nameWidth), size, "~"+checkup.Number(tokens)), bytes, most, block)
	}
	s.add(Span{Faint, fmt.Sprintf("  %*s %10s %8s", nameWidth, "", "bytes", "tokens")})
	for _, p := range prefixes {
		row(p.Sender, p.Bytes, p.Tokens, p.Measured(), "█")
		shown, rest := s.first(len(p.Parts), mostParts+1), checkup.Part{Name: "the rest", Measured: true}
		if shown < len(p.Parts) {
			shown--
		}
		for i, part := range p.Parts {
			if i < shown {
				row("  "+part.Name, part.Bytes, part.Tokens, part.Measured, "░")
			} else {
				rest.Bytes, rest.Tokens, rest.Measured = rest.Bytes+part.Bytes, rest.Tokens+part.Tokens, rest.Measured && part.Measured
			}
		}
		if rest.Bytes > 0 {
			row("  "+rest.Name, rest.Bytes, rest.Tokens, rest.Measured, "░")
		}
	}
	var legend []string
	for _, p := range prefixes {
		legend = append(legend, p.Sender+": "+p.Basis+".")
	}
	s.wrap(2, Faint, "~ marks an estimate; the rest is measured. "+strings.Join(legend, " "))
}
