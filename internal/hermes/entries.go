package hermes

import (
	"cmp"
	"context"
	"hash/maphash"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool"
)

// partBytes is the size at which a conversation's next turn starts a new part.
const partBytes = 4 << 20

// builder turns the messages of one conversation into entries.
type builder struct {
	part      Conversation
	visit     func(*Conversation) error
	now       time.Time
	preloaded []Load

	size     int
	seq      int64
	time     time.Time
	steps    int
	inTurn   bool
	answered bool // the turn's last message is a reply with no call
	hasSkill bool
	open     []openCall
}

type openCall struct {
	llm.Call
	was string // its id in Hermes
}

func (b *builder) read(ctx context.Context, messages *table, first *session) error {
	copies := sieve{out: b, seed: maphash.MakeSeed(), stamps: map[uint64]float64{}}
	for s := first; s != nil; s = s.next {
		active := false // a session starts at a seam, as its active rows do
		for _, span := range s.spans {
			err := messages.each(ctx, span.from, span.to, func(row Row) error {
				m := messageOf(row)
				if m.undone || m.role != roleUser && m.role != roleAssistant && m.role != roleTool {
					b.leaveOut(m)
					return nil
				}
				if m.active && !active || m.id == s.spans[0].from {
					if err := copies.cut(); err != nil {
						return err
					}
				}
				active = m.active
				return copies.put(m)
			})
			if err != nil {
				return err
			}
		}
	}
	if err := copies.flush(); err != nil {
		return err
	}
	b.endTurn()
	return b.deliver()
}

func (b *builder) deliver() error {
	part := b.part
	if len(part.Entries)+len(part.Unsent) == 0 {
		return nil
	}
	b.part.Part, b.part.Messages, b.part.Entries, b.part.Loads, b.part.Unsent, b.size = part.Part+1, 0, nil, nil, nil, 0
	return b.visit(&part)
}

func (b *builder) leaveOut(m *message) {
	if said := m.all(); said != "" {
		b.part.Unsent, b.size = append(b.part.Unsent, Unsent{m.id, said}), b.size+m.size
	}
}

// reach makes the next entries a row's. Facts from the future would not count, so no time is.
func (b *builder) reach(m *message) {
	b.seq, b.size = max(b.seq, m.id<<seqShift), b.size+m.size
	if b.time = cmp.Or(m.time, b.time, b.part.Started, b.now); b.time.After(b.now) {
		b.time = b.now
	}
	if b.part.Started.IsZero() || b.part.Started.After(b.now) {
		b.part.Started = b.time
	}
}

func (b *builder) emit(body journal.Body) int64 {
	b.seq++
	b.part.Entries = append(b.part.Entries, journal.Entry{Seq: b.seq, Conversation: b.part.ID, Time: b.time, Body: body})
	return b.seq
}

// add returns the Seq of the request or reply that a row gave, if it gave one.
func (b *builder) add(m *message) (seq int64, err error) {
	switch {
	case m.role == roleTool:
		b.addResult(m)
	case m.role == roleUser:
		if b.endTurn(); b.size > partBytes {
			err = b.deliver()
		}
		b.reach(m)
		b.part.Messages++
		seq = b.beginTurn(m.text, b.part.Source != sourceCron && b.part.Source != SourceSubagent)
	case len(m.calls) > 0 || strings.TrimSpace(m.text) != "":
		seq = b.addReply(m)
	default:
		b.leaveOut(m)
	}
	return seq, err
}

func (b *builder) beginTurn(said string, typed bool) int64 {
	loads, words := invokedIn(said)
	request := &journal.Request{}
	if len(loads) > 0 {
		request.Context = strings.TrimSpace(strings.TrimSuffix(said, markInstruction+words))
		if typed {
			words = strings.TrimSpace("/" + loads[0].Name + " " + words)
		}
	}
	if preamble, job, ok := strings.Cut(words, "]\n\n"); ok && strings.HasPrefix(preamble, markCron) {
		words = job
	}
	byHermes := slices.ContainsFunc([]string{"[IMPORTANT:", "[SYSTEM", "[System", "[Your active task list", "[Continuing toward"}, func(mark string) bool { return strings.HasPrefix(words, mark) })
	switch {
	case strings.TrimSpace(words) == "":
		request.Piped = "(no message)"
	case typed && !byHermes:
		request.Text = words
	default:
		request.Piped = words
	}
	for _, load := range b.preloaded {
		request.Context = strings.TrimSpace(request.Context + "\n\n" + load.Text)
	}
	for _, load := range append(loads, b.preloaded...) {
		request.Skills = append(request.Skills, b.load(load))
	}
	b.preloaded, b.inTurn, b.answered, b.steps = nil, true, false, 0
	return b.emit(request)
}

// load records that the next entry loads a skill. It has no Version, so a resumed conversation does not take it for Assay's copy.
func (b *builder) load(load Load) tool.SkillUse {
	load.Seq, load.Time, b.hasSkill = b.seq+1, b.time, true
	b.part.Loads = append(b.part.Loads, load)
	return tool.SkillUse{Action: tool.SkillLoaded, Name: load.Name, ID: load.Name, Path: path.Join(load.Dir, skill.FileName)}
}

func (b *builder) addReply(m *message) int64 {
	b.closeCalls()
	b.reach(m)
	if !b.inTurn {
		b.beginTurn("", false)
	} else if b.answered {
		b.emit(goOn())
	}
	// With no model and no usage, it is in none of Assay's accounts.
	reply := &journal.Reply{Message: llm.Message{Role: llm.RoleAssistant, Text: m.text, Reasoning: m.reasoning}, Finish: llm.FinishStop}
	for i, call := range m.calls {
		was := call.ID
		call.ID = "h" + strconv.FormatInt(m.id, 10) + "n" + strconv.Itoa(i)
		reply.Message.Calls, b.open = append(reply.Message.Calls, call), append(b.open, openCall{call, was})
	}
	b.steps, b.answered, b.part.Messages = b.steps+1, len(m.calls) == 0, b.part.Messages+1
	seq := b.emit(reply)
	for _, call := range reply.Message.Calls {
		b.emit(&journal.Call{Call: tool.Call{ID: call.ID, Name: call.Name, Args: call.Args}})
	}
	return seq
}

// goOn stands between two replies, which some providers refuse to take in a row.
func goOn() *journal.Nudge { return &journal.Nudge{Reason: "imported", Text: "Go on."} }

func (b *builder) addResult(m *message) {
	i := slices.IndexFunc(b.open, func(call openCall) bool { return call.was == m.callID })
	if i < 0 {
		i = slices.IndexFunc(b.open, func(call openCall) bool { return call.was == "" || m.callID == "" })
	}
	if i < 0 {
		b.leaveOut(m)
		return
	}
	call := b.open[i].Call
	b.open, b.part.Messages = slices.Delete(b.open, i, i+1), b.part.Messages+1
	b.reach(m)
	var result tool.Result
	if load, ok := viewed(call, m.text); ok {
		result = tool.OK(cmp.Or(load.Text, m.text))
		result.Skill = new(b.load(load))
	} else {
		result = resultOf(call, m.text, b.hasSkill)
	}
	b.emit(&journal.Result{CallID: call.ID, Tool: call.Name, Result: result})
}

func (b *builder) closeCalls() {
	for _, call := range b.open {
		b.emit(&journal.Result{CallID: call.ID, Tool: call.Name, Result: tool.Result{
			Status: tool.StatusInterrupted, Text: "Interrupted: Hermes recorded no result for this call. It may have taken effect. Check before you repeat it.",
		}})
	}
	b.open = b.open[:0]
}

func (b *builder) endTurn() {
	if !b.inTurn {
		return
	}
	b.closeCalls()
	end := &journal.TurnEnd{Status: journal.StatusInterrupted, Steps: b.steps}
	if b.inTurn = false; b.answered {
		end.Status = journal.StatusDone
	}
	b.emit(end)
}

// summarise keeps Hermes's summary, so that a resumed conversation starts from what Hermes's model last saw.
func (b *builder) summarise(row *message, summary string, keepFrom int64) {
	b.closeCalls()
	b.reach(row)
	if !b.inTurn { // what it stands for is gone
		b.beginTurn(summary, false)
		return
	}
	b.emit(&journal.Compaction{Reason: "Hermes compacted it", Summary: summary, KeepFrom: cmp.Or(keepFrom, b.seq+1)})
}
