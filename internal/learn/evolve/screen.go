package evolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/secret/scan"
	"github.com/assay-agent/assay/internal/skill/vet"
	"github.com/assay-agent/assay/internal/text"
)

// roomyBytes is the size that any skill's instructions may grow to. Longer ones may grow by a quarter.
const roomyBytes = 12_000

func (s *search) sizeLimit() int { return max(roomyBytes, len(strings.Join(s.seed, ""))*5/4) }

// extract finds the new section in a reply.
func extract(reply string) (section string, ok bool) {
	const opening, closing, mark = "<new_section>", "</new_section>", "```"
	reply = strings.TrimSpace(strings.ReplaceAll(reply, "\r\n", "\n"))
	if end := strings.LastIndex(reply, closing); end >= 0 {
		start := strings.LastIndex(reply[:end], opening)
		if start < 0 {
			return "", false
		}
		return reply[start+len(opening) : end], true
	}
	if first, rest, _ := strings.Cut(reply, "\n"); slices.Contains([]string{mark, mark + "markdown", mark + "md"}, first) {
		return strings.CutSuffix(rest, mark)
	}
	return "", false
}

// screenSection says why a text may not replace a section.
func (s *search) screenSection(section, old string) error {
	section = strings.TrimSpace(section)
	isControl := func(r rune) bool {
		return r == utf8.RuneError || unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	switch {
	case !strings.ContainsFunc(section, unicode.IsLetter):
		return errors.New("the new section has no words")
	case strings.ContainsFunc(section, isControl):
		return errors.New("the new section is not plain text")
	case strings.HasPrefix(section, "---"):
		return errors.New("the new section starts with front matter")
	case leavesCodeOpen(section) && !leavesCodeOpen(old):
		return errors.New("the new section leaves a code block open")
	}
	return cmp.Or(scan.CheckSkillText(s.secrets, section), s.screenWording(section))
}

// screenWording refuses what install would warn of, unless the skill had it already. Traces
// hold other people's text, a test cannot show a line to be harmless, and a winner may land unread.
func (s *search) screenWording(section string) error {
	scanner := vet.Scanner{Secrets: s.secrets}
	had := scanner.Wording(strings.Join(s.seed, ""))
	for _, found := range scanner.Wording(section) {
		if !slices.ContainsFunc(had, func(old vet.Finding) bool { return old.Detail == found.Detail }) {
			return errors.New("the new section " + found.Detail)
		}
	}
	return nil
}

// screenWhole says why a candidate may not be a skill. A merge can fail this where both its parents passed.
func (s *search) screenWhole(parts []string) error {
	body := strings.Join(parts, "")
	if len(body) > s.sizeLimit() {
		return fmt.Errorf("the skill would have %d bytes, and the limit is %d", len(body), s.sizeLimit())
	}
	if id, piece := s.pasted(body); id != "" {
		return fmt.Errorf("it pastes in %q from the case %s", text.Line(piece, 40), id)
	}
	return nil
}
