package pairing

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/post"
)

func TestCodes(t *testing.T) {
	store, err := post.Open(filepath.Join(t.TempDir(), "gateway.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	c := Codes{Store: store, Platform: "telegram", Now: time.Now()}
	issue := func(id string) string {
		code, err := c.Issue(chat.Incoming{Sender: chat.Sender{ID: id}})
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	redeems := func(code string) bool {
		_, err := c.Redeem(code)
		if err != nil && !errors.Is(err, ErrWrongCode) {
			t.Fatal(err)
		}
		return err == nil
	}
	first := issue("a")
	if len(first) != 8 || issue("a") != "" || issue("b") == "" || issue("c") == "" || issue("d") != "" {
		t.Fatal("there should be one code for each of three strangers")
	}
	c.Now = c.Now.Add(askEvery)
	second := issue("a")
	if redeems(first) || !redeems(second) || redeems(second) {
		t.Error("only the latest code should work, and once")
	}
	old := issue("d")
	if c.Now = c.Now.Add(codeLife + time.Second); old == "" || redeems(old) {
		t.Error("a code should lapse")
	}
	sound := issue("e")
	for range maxWrong {
		redeems("WRONG")
	}
	if redeems(sound) {
		t.Error("guessing should lock the platform")
	}
	if c.Now = c.Now.Add(lockTime); !redeems(issue("e")) {
		t.Error("the lock should end")
	}
}

func TestRules(t *testing.T) {
	type variables = map[string]string
	for name, c := range map[string]struct {
		set      variables
		platform string
		sender   chat.Sender
		want     Rank
		pairs    bool
	}{
		"nothing set":          {nil, "slack", chat.Sender{ID: "a"}, Stranger, true},
		"the only one allowed": {variables{"ALLOWED_USERS": " a,"}, "slack", chat.Sender{ID: "a"}, Owner, false},
		"one of two":           {variables{"ALLOWED_USERS": "a, b"}, "slack", chat.Sender{ID: "a"}, Guest, false},
		"beside an owner":      {variables{"ALLOWED_USERS": "a", "OWNERS": "b", "PAIRING": "true"}, "slack", chat.Sender{ID: "a"}, Guest, true},
		"for every platform":   {variables{"GATEWAY_ALLOWED_USERS": "a"}, "slack", chat.Sender{ID: "a"}, Guest, false},
		"a star":               {variables{"ALLOWED_USERS": "*"}, "slack", chat.Sender{ID: "*"}, Guest, false},
		"by name":              {variables{"OWNERS": "a"}, "slack", chat.Sender{ID: "b", Name: "a"}, Stranger, true},
		"an id's case":         {variables{"OWNERS": "a"}, "slack", chat.Sender{ID: "A"}, Stranger, true},
		"an address's case":    {variables{"OWNERS": "Kim@example.org"}, "email", chat.Sender{ID: "kim@example.org"}, Owner, true},
		"a look-alike":         {variables{"OWNERS": "kim@example.org"}, "email", chat.Sender{ID: "\u212aim@example.org"}, Stranger, true},
		"a phone number":       {variables{"OWNERS": "+15550100"}, "whatsapp", chat.Sender{ID: "US.1", Alias: "15550100"}, Owner, true},
		"an open group's":      {variables{"GROUP_ALLOWED_CHATS": "here"}, "slack", chat.Sender{ID: "a"}, Guest, true},
	} {
		get := func(name string) string { return c.set[name] }
		rules := ReadRules(get, get)
		if got := rules.Rank(c.platform, chat.Incoming{Sender: c.sender, Address: chat.Address{Chat: "here", Group: true}}); got != c.want || rules.Pairs != c.pairs {
			t.Errorf("%s: rank %d, and pairing is %t", name, got, rules.Pairs)
		}
	}
}
