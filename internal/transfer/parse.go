package transfer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

const maxIDBytes = 256

// label is a string that a file may give as a number.
type label string

func (l *label) UnmarshalJSON(data []byte) error {
	var s string
	if data[0] == '-' || '0' <= data[0] && data[0] <= '9' {
		s = string(data)
	} else if json.Unmarshal(data, &s) != nil {
		return fmt.Errorf("%s stands where a string should", text.Line(string(data), 40))
	}
	*l = label(s)
	return nil
}

func (l label) trimmed() string { return strings.TrimSpace(string(l)) }

func parse(line string) (m journal.Message, zoneless bool, err error) {
	var fields struct {
		Conversation, ID, Time, Role, Name label
		Text                               *label
	}
	if !strings.HasPrefix(line, "{") {
		return m, false, errors.New("it is not a JSON object")
	}
	if err := json.Unmarshal([]byte(line), &fields); err != nil {
		if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
			err = fmt.Errorf("it is not valid JSON: %w", err)
		}
		return m, false, err
	}
	m = journal.Message{Conversation: fields.Conversation.trimmed(), ID: fields.ID.trimmed(), Role: role(fields.Role.trimmed()), Name: fields.Name.trimmed()}
	switch {
	case m.Conversation == "":
		return m, false, errors.New(`it has no "conversation"`)
	case fields.Text == nil:
		return m, false, errors.New(`it has no "text"`)
	case max(len(m.Conversation), len(m.ID)) > maxIDBytes, strings.ContainsFunc(m.Conversation+m.ID, unicode.IsControl):
		return m, false, fmt.Errorf(`"conversation" and "id" must each be one line of at most %d bytes`, maxIDBytes)
	}
	m.Text = string(*fields.Text)
	if m.Time, zoneless, err = parseTime(fields.Time.trimmed()); err != nil {
		return m, false, err
	}
	if m.ID == "" { // made from the message, so that importing twice still adds nothing
		m.ID = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", fields.Time, m.Role, m.Name, m.Text)))
	}
	return m, zoneless, nil
}

func role(given string) string {
	switch given = strings.ToLower(given); given {
	case "human":
		return "user"
	case "ai", "bot", "model", "gpt":
		return "assistant"
	}
	return cmp.Or(given, "user")
}

func parseTime(given string) (t time.Time, zoneless bool, err error) {
	if given == "" {
		return t, false, errors.New(`it has no "time"`)
	}
	s := strings.ToUpper(given)
	if date := len(time.DateOnly); len(s) > date && s[date] == ' ' {
		s = s[:date] + "T" + s[date+1:]
	}
	s = strings.NewReplacer(" ", "", "UTC", "Z").Replace(s)
	for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
		for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			// The bounds keep it printable in any zone.
			if t, err := time.ParseInLocation(layout+zone, s, time.Local); err == nil && t.Year() > 1 && t.Year() < 9999 {
				return t, zone == "", nil
			}
		}
	}
	return t, false, fmt.Errorf("the time %q is not in RFC 3339, as 2026-05-08T13:56:00Z is", text.Line(given, 40))
}
