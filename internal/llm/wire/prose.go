package wire

import (
	"strings"

	"github.com/assay-agent/assay/internal/llm"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	blanks     = " \t\r\n"
)

// prose sorts a model's text as it streams: a leading <think> block is
// reasoning, and whatever may be a tool call is held back until the end.
type prose struct {
	emit  func(llm.Delta)
	tools []llm.ToolSpec

	stage     proseStage
	undecided string // text that may be the start of a think tag
	reasoning strings.Builder
	text      strings.Builder
	markup    markupScanner
	shown     int    // the bytes of text that were emitted
	answer    string // set by close
}

type proseStage int

const (
	opening proseStage = iota
	thinking
	afterThinking
	answering
)

func (p *prose) reason(s string) {
	if s != "" {
		p.reasoning.WriteString(s)
		p.emit(llm.Delta{Kind: llm.DeltaReasoning, Text: s})
	}
}

func (p *prose) write(s string) {
	s, p.undecided = p.undecided+s, ""
	switch p.stage {
	case opening:
		trimmed := strings.TrimLeft(s, blanks)
		if thought, ok := strings.CutPrefix(trimmed, thinkOpen); ok {
			p.enter(thinking, thought)
		} else if strings.HasPrefix(thinkOpen, trimmed) {
			p.undecided = s
		} else {
			p.enter(answering, s)
		}
	case thinking:
		thought, rest, closed := strings.Cut(s, thinkClose)
		if i := strings.LastIndexByte(s, '<'); !closed && i >= 0 && strings.HasPrefix(thinkClose, s[i:]) {
			thought, p.undecided = s[:i], s[i:]
		}
		if p.reasoning.Len() == 0 {
			thought = strings.TrimLeft(thought, blanks)
		}
		p.reason(thought)
		if closed {
			p.enter(afterThinking, rest)
		}
	case afterThinking:
		if s = strings.TrimLeft(s, blanks); s != "" {
			p.enter(answering, s)
		}
	case answering:
		p.text.WriteString(s)
		text := p.text.String()
		if len(p.tools) > 0 {
			p.markup.scan(text)
			text = text[:p.markup.pos]
		}
		p.show(text)
	}
}

func (p *prose) enter(stage proseStage, s string) {
	p.stage = stage
	p.write(s)
}

// show emits the part of text that is new.
func (p *prose) show(text string) {
	if len(text) > p.shown {
		p.emit(llm.Delta{Kind: llm.DeltaText, Text: text[p.shown:]})
		p.shown = len(text)
	}
}

// close settles the answer. With findCalls, calls written in it are taken out.
func (p *prose) close(findCalls bool) (calls []*DraftPart) {
	if p.stage == thinking {
		p.reason(p.undecided)
	} else {
		p.text.WriteString(p.undecided)
	}
	p.answer = p.text.String()
	if findCalls && len(p.tools) > 0 {
		p.answer, calls = extractCalls(p.answer, p.tools)
	}
	p.show(p.answer)
	return calls
}
