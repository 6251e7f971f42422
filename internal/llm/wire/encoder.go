package wire

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/assay-agent/assay/internal/llm"
)

// encoder builds request bodies, encoding each message once. It refers to
// messages weakly, and forgets a conversation when its first message is gone.
type encoder struct {
	format Format

	mu          sync.Mutex
	transcripts map[weak.Pointer[llm.Message]]*transcript
}

// transcript is the encoding of the latest request of one conversation.
type transcript struct {
	opts     Options
	fixed    llm.Request // the request without its messages
	head     []byte
	messages []weak.Pointer[llm.Message]
	turns    []turnSpan
	encoded  [][]byte // one for each turn; bodies in flight share it, so it is only appended to
}

type turnSpan struct {
	end         int // the index of the message after the turn
	endsResults bool
}

func (e *encoder) encode(req llm.Request, opts Options) body {
	e.mu.Lock()
	defer e.mu.Unlock()
	t := e.transcriptOf(req.Messages)
	e.updateHead(t, req, opts)
	t.keepCommonTurns(req.Messages)
	for len(t.messages) < len(req.Messages) {
		rest := req.Messages[len(t.messages):]
		e.addTurn(t, rest[:turnLength(rest)])
	}
	b := body{head: t.head, turns: t.encoded}
	if opts.Has(NoAutoCache) && !opts.Has(NoCacheMarks) && len(t.turns) > 0 {
		b.turns = e.markLastTurn(t, req.Messages)
	}
	return b
}

func (e *encoder) transcriptOf(messages []*llm.Message) *transcript {
	if len(messages) == 0 {
		return &transcript{}
	}
	key := weak.Make(messages[0])
	if e.transcripts[key] == nil {
		if e.transcripts == nil {
			e.transcripts = map[weak.Pointer[llm.Message]]*transcript{}
		}
		e.transcripts[key] = &transcript{}
		runtime.AddCleanup(messages[0], e.forget, key)
	}
	return e.transcripts[key]
}

func (e *encoder) forget(key weak.Pointer[llm.Message]) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.transcripts, key)
}

func (e *encoder) updateHead(t *transcript, req llm.Request, opts Options) {
	if t.head != nil && t.opts == opts && t.fixed.System == req.System &&
		t.fixed.CacheKey == req.CacheKey && slices.EqualFunc(t.fixed.Tools, req.Tools, sameTool) {
		return
	}
	if t.opts.Quirks != opts.Quirks {
		*t = transcript{}
	}
	t.opts = opts
	t.fixed = llm.Request{System: req.System, Tools: slices.Clone(req.Tools), CacheKey: req.CacheKey}
	t.head = e.format.Head(llm.Request{System: req.System, Tools: sendableTools(req.Tools), CacheKey: req.CacheKey}, opts)
}

func sameTool(a, b llm.ToolSpec) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

// keepCommonTurns drops the turns that messages does not begin with.
func (t *transcript) keepCommonTurns(messages []*llm.Message) {
	same := 0
	for same < min(len(messages), len(t.messages)) && t.messages[same].Value() == messages[same] {
		same++
	}
	if same > 0 && same < len(messages) && messages[same].Role == llm.RoleTool {
		same-- // the turn before has gained a result
	}
	n := len(t.turns)
	for n > 0 && t.turns[n-1].end > same {
		n--
	}
	if n < len(t.turns) {
		t.messages, t.turns, t.encoded = t.messages[:t.before(n).end], t.turns[:n], slices.Clone(t.encoded[:n])
	}
}

// before returns the span that precedes turn i.
func (t *transcript) before(i int) turnSpan {
	if i == 0 {
		return turnSpan{}
	}
	return t.turns[i-1]
}

func (e *encoder) addTurn(t *transcript, messages []*llm.Message) {
	span := t.before(len(t.turns))
	var encoded []byte
	if turn, ok := newTurn(messages, e.format.Name(), t.opts); ok {
		turn.AfterResults = span.endsResults
		encoded, span.endsResults = e.format.Turn(turn, t.opts), len(turn.Results) > 0
	}
	for _, m := range messages {
		t.messages = append(t.messages, weak.Make(m))
	}
	span.end = len(t.messages)
	t.turns, t.encoded = append(t.turns, span), append(t.encoded, encoded)
}

// markLastTurn does by hand what automatic caching does.
func (e *encoder) markLastTurn(t *transcript, messages []*llm.Message) [][]byte {
	last := len(t.turns) - 1
	span := t.before(last)
	turn, ok := newTurn(messages[span.end:], e.format.Name(), t.opts)
	if !ok {
		return t.encoded
	}
	turn.AfterResults, turn.Marked = span.endsResults, true
	return append(t.encoded[:last:last], e.format.Turn(turn, t.opts))
}

// body is a request in pieces. It is never joined in memory.
type body struct {
	head  []byte
	turns [][]byte
}

const bodyTail = "]}"

// open returns a reader of the body, and its length.
func (b body) open() (io.ReadCloser, int64) {
	turns := b.turns
	for len(turns) > 0 && len(turns[0]) == 0 {
		turns = turns[1:]
	}
	var first []byte
	if len(turns) > 0 && bytes.HasSuffix(b.head, []byte("[")) {
		first, turns = turns[0][len(","):], turns[1:]
	}
	size := len(b.head) + len(first) + len(bodyTail)
	for _, turn := range turns {
		size += len(turn)
	}
	return &pieceReader{groups: [][][]byte{{b.head, first}, turns, {[]byte(bodyTail)}}}, int64(size)
}

// pieceReader reads groups of byte slices. Unlike io.MultiReader it fills the
// buffer, so that a thousand messages are not a thousand system calls.
type pieceReader struct {
	piece  []byte
	groups [][][]byte
}

func (r *pieceReader) Read(p []byte) (int, error) {
	n := 0
	for n < len(p) {
		switch {
		case len(r.piece) > 0:
			copied := copy(p[n:], r.piece)
			n, r.piece = n+copied, r.piece[copied:]
		case len(r.groups) == 0:
			return n, io.EOF
		case len(r.groups[0]) == 0:
			r.groups = r.groups[1:]
		default:
			r.piece, r.groups[0] = r.groups[0][0], r.groups[0][1:]
		}
	}
	return n, nil
}

func (*pieceReader) Close() error { return nil }
