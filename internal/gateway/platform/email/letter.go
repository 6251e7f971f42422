package email

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // decodes more than UTF-8
	"github.com/emersion/go-message/mail"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxParts      = 100
	maxDepth      = 10
	maxReferences = 10
	maxIDBytes    = 250
	maxSubject    = 200
)

// thread is what a reply needs of a letter. It travels in Address.Extra.
type thread struct {
	Subject    string   `json:"subject,omitempty"`
	References []string `json:"references,omitempty"` // the last is the letter's own id
}

// part is a leaf of a mail's MIME tree.
type part struct {
	*message.Entity
	number      int
	mime, name  string
	params      map[string]string
	attached    bool
	alternative *message.Entity // the multipart/alternative above it, if any
}

// parts walks a mail up to its end, a flaw or a limit. Each part must be read before the next.
func parts(root *message.Entity) iter.Seq[part] {
	return func(yield func(part) bool) {
		count := 0
		var walk func(e, alternative *message.Entity, depth int) bool
		walk = func(e, alternative *message.Entity, depth int) bool {
			if count++; count > maxParts || depth > maxDepth {
				return false
			}
			mime, params, err := e.Header.ContentType()
			if err != nil { // a bad parameter
				mime, _, _ = strings.Cut(strings.ToLower(mime), ";")
			}
			children := e.MultipartReader()
			if children == nil {
				disposition, _, _ := e.Header.ContentDisposition()
				name, _ := (&mail.AttachmentHeader{Header: e.Header}).Filename()
				return yield(part{e, count, strings.TrimSpace(mime), name, params, disposition == "attachment" || name != "", alternative})
			}
			if mime == "multipart/alternative" && alternative == nil {
				alternative = e
			}
			for {
				// With an unknown charset or encoding there is still a part, undecoded.
				child, _ := children.NextPart()
				if child == nil {
					return true
				}
				if !walk(child, alternative, depth+1) {
					return false
				}
			}
		}
		walk(root, nil, 0)
	}
}

// readLetter translates an admitted mail. An attachment's Ref is the place of the mail, then the part's number.
func readLetter(root *message.Entity, sender chat.Sender, place string) chat.Incoming {
	header := mail.Header{Header: root.Header}
	body, files := readParts(root, place)
	subject, _ := header.Subject() // undecoded, if it must be
	subject = text.Line(text.Decode([]byte(subject)), maxSubject)
	letter := chat.Incoming{ID: place, Address: chat.Address{Chat: sender.ID}, Sender: sender, Files: files}

	references := messageIDs(header, "References")
	if parents := messageIDs(header, "In-Reply-To"); len(parents) > 0 {
		if letter.ReplyTo = parents[0]; len(references) == 0 {
			references = parents[:1]
		}
	}
	if own := messageIDs(header, "Message-Id"); len(own) > 0 {
		letter.ID, references = own[0], append(references, own[0])
	}
	if extra := len(references) - maxReferences; extra > 0 {
		references = slices.Delete(references, 1, 1+extra)
	}
	extra, _ := json.Marshal(thread{subject, references}) // strings cannot fail
	letter.Address.Extra = string(extra)

	forwarded := hasPrefix(subject, "fwd:", "fw:", "wg:", "tr:", "rv:", "enc:", "转发:", "转发：")
	letter.Text, letter.Quoted = ownWords(body)
	switch {
	case forwarded && letter.Quoted == "" && len(files) == 0: // nothing shows where the other's words start
		letter.Text, letter.Quoted = "", letter.Text
	case forwarded:
	case strings.HasPrefix(letter.ReplyTo, ownIDPrefix):
		letter.Quoted = "" // the conversation has it already
	case letter.ReplyTo == "" && !strings.HasPrefix(letter.Text, "/"):
		letter.Text = strings.TrimSpace(subject + "\n\n" + letter.Text)
	}
	return letter
}

func readParts(root *message.Entity, place string) (body string, files []chat.Attachment) {
	var texts []string
	var chosen *message.Entity // the alternative of which a version has been read
	room := maxTextBytes
	for p := range parts(root) {
		switch isText := p.mime == "text/plain" || p.mime == "text/html"; {
		case isText && !p.attached:
			if room <= 0 || chosen != nil && p.alternative == chosen {
				continue
			}
			if words := p.text(); strings.TrimSpace(words) != "" {
				texts, chosen, room = append(texts, words), p.alternative, room-len(words)
			}
		case strings.HasSuffix(p.mime, "-signature"): // of S/MIME or PGP
		default:
			size, _ := io.Copy(io.Discard, p.Body) // Fetch reports a flaw
			files = append(files, chat.Attachment{Name: p.name, Type: p.mime, Size: size, Ref: place + " " + strconv.Itoa(p.number)})
		}
	}
	if body = strings.Join(texts, "\n"); len(body) > maxTextBytes {
		body = text.Head(body, maxTextBytes) + fmt.Sprintf("\n[The mail is cut here, at %d bytes.]", maxTextBytes)
	}
	return body, files
}

func (p part) text() string {
	data, _ := io.ReadAll(io.LimitReader(p.Body, chat.MaxEventBytes)) // what came before a flaw is kept
	words := strings.ReplaceAll(text.Decode(data), "\r\n", "\n")
	switch {
	case p.mime == "text/html":
		return fromHTML(words)
	case strings.EqualFold(p.params["format"], "flowed"):
		return unflow(words, strings.EqualFold(p.params["delsp"], "yes"))
	}
	return words
}

// unflow joins the lines that a mail program broke (RFC 3676). Quoted lines stay as they are.
func unflow(flowed string, deleteSpace bool) string {
	var joined strings.Builder
	lines := strings.Split(flowed, "\n")
	for i, line := range lines {
		soft := strings.HasSuffix(line, " ") && line != "-- " && line[0] != '>' && i+1 < len(lines) && !strings.HasPrefix(lines[i+1], ">")
		switch line = strings.TrimPrefix(line, " "); {
		case !soft:
			line += "\n"
		case deleteSpace:
			line = strings.TrimSuffix(line, " ")
		}
		joined.WriteString(line)
	}
	return joined.String()
}

// messageIDs returns the ids in a field that can be written into another header as they are.
func messageIDs(header mail.Header, field string) []string {
	ids, _ := header.MsgIDList(field) // those before a flaw
	return slices.DeleteFunc(ids, func(id string) bool { return !isMessageID(id) })
}

func isMessageID(id string) bool {
	return len(id) <= maxIDBytes && strings.Contains(id, "@") && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' || r == '<' || r == '>' })
}

func hasPrefix(s string, lowerPrefixes ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(lowerPrefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// replySubject is the subject of an answer, or the start of the text for a letter that answers nothing.
func (t thread) replySubject(plain, fileName string) string {
	switch {
	case hasPrefix(t.Subject, "re:"):
		return t.Subject
	case t.Subject != "":
		return "Re: " + t.Subject
	}
	first, _, _ := strings.Cut(strings.TrimSpace(plain), "\n")
	return text.Line(cmp.Or(first, fileName), 70)
}
