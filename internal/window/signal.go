package window

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/surgical/noise"
	"github.com/assay-agent/assay/internal/text"
)

// leastJudged is the size, in bytes, under which a text is not worth calling noise.
const leastJudged = 2000

// lowSignal names what is wrong with a text, which came from file if that is known, or is "".
func (t *Tally) lowSignal(file, s string) string {
	if len(s) < leastJudged {
		return ""
	}
	sample := unnumbered(text.Head(s, 4*leastJudged))
	if kind := noise.Of(file, sample); kind != "" {
		return string(kind)
	}
	if t.outputs[maphash.String(t.seed, s)] {
		return "repeated output"
	}
	if isRepetitive(sample) {
		return "repetitive lines"
	}
	return ""
}

// unnumbered takes off the numbers that read_file puts before lines.
func unnumbered(s string) string {
	var b strings.Builder
	for line := range strings.Lines(s) {
		if rest := strings.TrimLeft(line, "0123456789"); len(rest) < len(line) && strings.HasPrefix(rest, "|") {
			line = rest[1:]
		}
		b.WriteString(line)
	}
	return b.String()
}

// isRepetitive reports whether, numbers aside, a few lines make up nearly all of s, as in a log.
func isRepetitive(s string) bool {
	shapes, distinct := map[string]bool{}, 0
	for line := range strings.Lines(s) {
		shape := strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return -1
			}
			return r
		}, line)
		if !shapes[shape] {
			shapes[shape], distinct = true, distinct+len(line)
		}
	}
	return distinct < len(s)/10
}

// fileRead is the file that a call prints, if it is plain which.
func fileRead(args json.RawMessage) string {
	var call struct{ Path, Command string }
	if len(args) > leastJudged || json.Unmarshal(args, &call) != nil {
		return ""
	}
	if words := strings.Fields(call.Command); len(words) > 1 && slices.Contains([]string{"cat", "head", "tail", "sed", "jq"}, words[0]) {
		call.Path = strings.Trim(words[len(words)-1], `"'`)
	}
	if filepath.IsAbs(call.Path) { // the folders further up may not be the project's
		return filepath.Join(filepath.Base(filepath.Dir(call.Path)), filepath.Base(call.Path))
	}
	return call.Path
}

func toolName(call llm.Call) string {
	var wrapped struct{ Name string }
	if call.Name == "tool_call" {
		_ = json.Unmarshal(call.Args, &wrapped) // a broken call goes by the wrapper's name
	}
	return text.Line(cmp.Or(wrapped.Name, call.Name), 24)
}
