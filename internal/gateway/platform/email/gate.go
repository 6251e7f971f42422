package email

import (
	"slices"
	"strings"

	"github.com/emersion/go-message/mail"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/socket"
)

// gate decides from its header whether a mail is a person's, written to the bot.
type gate struct {
	address, authserv string
	trustFrom         bool
}

func (g gate) admit(header mail.Header) (chat.Sender, bool) {
	from, err := header.AddressList("From")
	// With two senders, the server may have checked one and this would believe the other.
	if err != nil || len(from) != 1 || len(header.Values("From")) != 1 {
		return chat.Sender{}, false
	}
	sender := chat.Sender{ID: socket.Fold(from[0].Address), Name: from[0].Name}
	local, domain := split(sender.ID)
	if sender.ID == g.address || automatic(header, local) || !g.addressed(header) {
		return chat.Sender{}, false
	}
	return sender, g.trustFrom || g.passesDMARC(header.Get("Authentication-Results"), domain)
}

func split(address string) (local, domain string) {
	at := strings.LastIndexByte(address, '@')
	return address[:max(at, 0)], address[at+1:]
}

// automatic tells bounces, lists and automatic replies, as RFC 3834 does and by the marks in common use.
func automatic(header mail.Header, local string) bool {
	word := func(name string) string {
		value, _, _ := strings.Cut(socket.Fold(header.Get(name)), ";")
		first, _, _ := strings.Cut(strings.TrimSpace(value), " ")
		return first
	}
	local = strings.NewReplacer("-", "", "_", "", ".", "").Replace(local)
	return word("Auto-Submitted") != "" && word("Auto-Submitted") != "no" ||
		slices.Contains([]string{"bulk", "list", "junk", "auto_reply"}, word("Precedence")) ||
		word("Return-Path") == "<>" || word("Content-Type") == "multipart/report" ||
		slices.ContainsFunc([]string{"List-Id", "List-Post", "List-Unsubscribe", "X-Autoreply", "X-Autorespond", "X-Failed-Recipients"}, header.Has) ||
		local == "mailerdaemon" || strings.HasPrefix(local, "noreply") || strings.HasPrefix(local, "donotreply")
}

// addressed keeps out a signed mail that was written to someone else, who sent it on: that still passes DMARC.
func (g gate) addressed(header mail.Header) bool {
	for _, field := range []string{"To", "Cc"} {
		if len(header.Values(field)) > 1 { // a signature covers only the last
			return false
		}
		list, _ := header.AddressList(field)
		for _, to := range list {
			address := socket.Fold(to.Address)
			local, domain := split(address)
			if untagged, _, _ := strings.Cut(local, "+"); address == g.address || untagged+"@"+domain == g.address {
				return true
			}
		}
	}
	return false
}

// passesDMARC reads the top Authentication-Results (RFC 8601). Any below it may be the sender's own.
func (g gate) passesDMARC(results, domain string) bool {
	clauses := strings.Split(socket.Fold(bare(results)), ";")
	if server := strings.Fields(clauses[0]); len(server) == 0 || !within(server[0], g.authserv) {
		return false
	}
	verdicts, passed := 0, false
	for _, clause := range clauses[1:] {
		words := strings.Fields(clause)
		if len(words) == 0 || !strings.HasPrefix(words[0], "dmarc=") {
			continue
		}
		verdicts++
		passed = words[0] == "dmarc=pass" && slices.ContainsFunc(words, func(word string) bool {
			checked, ok := strings.CutPrefix(word, "header.from=")
			return ok && strings.Contains(checked, ".") && within(domain, checked)
		})
	}
	return verdicts == 1 && passed
}

func within(host, domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }

// bare removes comments and quoted strings, in which servers repeat the sender's words. It returns "" if one is left open.
func bare(field string) string {
	var kept strings.Builder
	depth, quoted, escaped := 0, false, false
	for _, r := range field {
		switch {
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == '"' && depth == 0:
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
			kept.WriteByte(' ')
		case r == ')' && depth == 0:
			return ""
		case r == ')':
			depth--
		case depth == 0:
			kept.WriteRune(r)
		}
	}
	if quoted || depth > 0 {
		return ""
	}
	return kept.String()
}
