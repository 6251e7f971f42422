package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/secret/manager"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/tool"
)

// Operator is how the vault reaches the person who runs Assay.
type Operator struct {
	Warn func(string)

	// AskHidden reads a line without showing it. It is nil when there is nobody to ask.
	AskHidden func(prompt string) (string, error)
}

func (h Home) openVault(operator Operator, keyring secret.Keyring) *secret.Vault {
	return secret.Open(h.vault(), secret.Options{
		Keyring: keyring,
		Warn:    operator.Warn,
		Passphrase: func() (string, error) {
			// A new vault has a passphrase only if the variable gives one, so that first use asks nothing.
			if phrase := os.Getenv(keeper.PassphraseVariable); phrase != "" || operator.AskHidden == nil || !secret.Open(h.vault(), secret.Options{}).Exists() {
				return phrase, nil
			}
			return operator.AskHidden("The vault's passphrase: ")
		},
		NewPassphrase: func() (string, error) {
			if phrase := os.Getenv(keeper.NewPassphraseVariable); phrase != "" || operator.AskHidden == nil {
				return phrase, nil
			}
			phrase, err := operator.AskHidden("New passphrase: ")
			if again, _ := operator.AskHidden("The same again: "); err == nil && again != phrase {
				return "", errors.New("the two passphrases differ")
			}
			return phrase, err
		},
	})
}

// Vault is the home's encrypted store of secrets.
func (h Home) Vault() *secret.Vault { return h.secrets.Vault }

// SetSecret stores a value. It reports whether the value is long enough to be masked.
func (h Home) SetSecret(name, value string) (masked bool, err error) {
	if err := h.checkSecretName(name); err != nil {
		return false, err
	}
	if strings.TrimSpace(value) == "" {
		return false, Usagef("Pipe it in, as in: printf %s \"$VALUE\" | assay secrets set "+name, "the value is empty")
	}
	return len(value) >= redact.MinKnownLength, h.explain(h.Vault().Set(name, value))
}

// LinkSecret makes a secret a cached copy of one in a password manager.
func (h Home) LinkSecret(name, from string, ttl time.Duration) error {
	if err := h.checkSecretName(name); err != nil {
		return err
	}
	source, err := manager.Parse(from)
	if err != nil {
		return Usagef("", "--from: %v", err)
	}
	return h.explain(h.Vault().Link(name, source, ttl))
}

func (h Home) checkSecretName(name string) error {
	if len(h.secrets.Find(name)) > 0 {
		return Usagef("Give a name such as GITHUB_TOKEN; the value comes on standard input.", "that is a key, not a name")
	}
	if err := secret.ValidateName(name); err != nil {
		return Usagef("", "%v", err)
	}
	return h.Create()
}

// capture moves the keys in the user's words into the vault. Giving Assay a key
// is leave to use it, in that conversation.
func (s *Session) capture(words string, notify func(string)) error {
	secrets := s.app.Home.secrets
	if err := secrets.Refresh(); err != nil {
		notify("Going on without the vault's secrets: " + err.Error())
	}
	names, err := secrets.Capture(words)
	if err != nil {
		notify("A key in your message is hidden from the model, but could not be stored: " + err.Error())
	}
	if len(names) == 0 {
		return nil
	}
	notify(fmt.Sprintf("The model sees only the name of what you pasted: %s. Commands in this conversation may use it; `assay secrets list` shows what is stored.", strings.Join(names, ", ")))
	_, err = s.app.Grants().Add(journal.Grant{Conversation: s.ID(), Secrets: names})
	return err
}

// maskStream hides a secret in a reply that is still arriving. Entries have been masked by the journal.
func maskStream(secrets *keeper.Keeper, emit func(agent.Event)) (masked func(agent.Event), flush func()) {
	stream := secrets.Stream()
	show := func(text string) {
		if text != "" {
			emit(agent.Event{Delta: llm.Delta{Kind: llm.DeltaText, Text: text}})
		}
	}
	flush = func() { show(stream.Flush()) }
	return func(event agent.Event) {
		if event.Entry == nil && event.Delta.Kind == llm.DeltaText {
			show(stream.Write(event.Delta.Text))
			return
		}
		if event.Entry != nil || event.Delta.Kind == llm.DeltaRestart {
			flush()
		}
		event.Delta.Text = secrets.Text(event.Delta.Text)
		emit(event)
	}, flush
}

// maskResults is the first inspector, so that none of the others can quote a secret.
type maskResults struct {
	secrets *keeper.Keeper
}

func (m maskResults) Inspect(_ context.Context, _ []tool.Step, _ tool.Call, result *tool.Result) {
	result.Text, result.Diff = m.secrets.Text(result.Text), m.secrets.Text(result.Diff)
}
