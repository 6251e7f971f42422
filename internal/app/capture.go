package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool/clarify"
)

// capture moves the keys in the user's words into the vault. Giving Assay a key
// is leave to use it, in that conversation.
func (s *Session) capture(words string, notify func(string)) error {
	if err := s.app.Home.unlock(); err != nil {
		return err
	}
	if s.user.Guest {
		return nil // a guest's key is masked like any other, and stays out of the owner's vault
	}
	names, err := s.app.Home.secrets.Capture(words)
	if err != nil {
		notify("A key in your message is hidden from the model, but could not be stored: " + err.Error())
	}
	if len(names) == 0 {
		return nil
	}
	example := "NAME"
	if len(names) == 1 {
		example = names[0]
	}
	notify(fmt.Sprintf("The model sees only the name of what you pasted: %s. Commands in this conversation may use it. "+
		"`assay secrets list` shows what is stored, and `assay secrets rm %s` removes it.", text.Line(strings.Join(names, ", "), 200), example))
	_, err = s.app.Grants().Add(journal.Grant{Conversation: s.ID(), Secrets: names})
	return err
}

// steering treats what the user says during a turn as any other message.
func (s *Session) steering(next func() []string) func(context.Context) []string {
	if next == nil {
		return nil
	}
	return func(ctx context.Context) []string {
		said, turn := next(), agent.TurnOf(ctx)
		for _, words := range said {
			if err := s.capture(words, turn.Notify); err != nil {
				turn.Notify("A key in your message may not have been stored: " + err.Error())
			}
		}
		return said
	}
}

// capturing treats the answers to the model's questions as any other message.
func (s *Session) capturing(asker clarify.Asker) clarify.Asker {
	if asker == nil {
		return nil
	}
	return capturingAsker{asker, s}
}

type capturingAsker struct {
	asker   clarify.Asker
	session *Session
}

func (a capturingAsker) Ask(ctx context.Context, question clarify.Question) (string, error) {
	answer, err := a.asker.Ask(ctx, question)
	if err != nil {
		return "", err
	}
	return answer, a.session.capture(answer, agent.TurnOf(ctx).Notify)
}
