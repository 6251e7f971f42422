package pairing

import (
	"maps"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// Rank is what a sender may do.
type Rank int

// The ranks, lowest first.
const (
	Stranger Rank = iota
	Guest         // may chat, with no shell, files or skills
	Owner         // is the home's user
)

// Rules are what one platform's variables say of who is answered, and where.
type Rules struct {
	Owners, Allowed IDs
	Presumed        bool // Owners is no more than the only id that is allowed
	Everyone        bool
	OpenChats       IDs // groups whose members are all guests
	OnlyChats       IDs // if not empty, the only groups that are listened to
	FreeChats       IDs // groups where no mention is needed
	NeedsMention    bool
	Pairs           bool // a stranger who writes in private gets a code
}

// IDs is a set of users or chats.
type IDs map[string]bool

// ReadRules reads the platform's own variables, by the ends of their names, and those for every platform.
func ReadRules(own, global func(string) string) Rules {
	r := Rules{
		Owners: readIDs(own("OWNERS")), Allowed: readIDs(own("ALLOWED_USERS")),
		OpenChats: readIDs(own("GROUP_ALLOWED_CHATS")), OnlyChats: readIDs(own("ALLOWED_CHANNELS") + "," + own("ALLOWED_ROOMS")), FreeChats: readIDs(own("FREE_RESPONSE_CHANNELS") + "," + own("FREE_RESPONSE_ROOMS") + "," + own("FREE_RESPONSE_CHATS")),
		NeedsMention: !IsOff(own("REQUIRE_MENTION")),
	}
	if len(r.Owners) == 0 && len(r.Allowed) == 1 && !r.Allowed["*"] { // the usual Hermes set-up
		r.Owners, r.Presumed = maps.Clone(r.Allowed), true
	}
	maps.Copy(r.Allowed, readIDs(global("GATEWAY_ALLOWED_USERS")))
	r.Everyone = isOn(own("ALLOW_ALL_USERS")) || isOn(global("GATEWAY_ALLOW_ALL_USERS")) || r.Allowed["*"]
	r.Pairs = isOn(own("PAIRING")) || len(r.Allowed) == 0 && !IsOff(own("PAIRING"))
	return r
}

func readIDs(list string) IDs {
	ids := IDs{}
	for id := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) }) {
		ids[id] = true
	}
	return ids
}

// Has forgives what people type differently from the platform: the case of a mail address, and the + of a phone number.
func (ids IDs) Has(platform, id string) bool {
	switch platform {
	case "email", "irc":
		return ids[id] || slices.ContainsFunc(slices.Collect(maps.Keys(ids)), func(listed string) bool { return sameASCII(listed, id) })
	case "whatsapp", "signal":
		return ids[id] || ids["+"+id] || ids[strings.TrimPrefix(id, "+")]
	}
	return ids[id]
}

// sameASCII is not EqualFold, which takes the Kelvin sign for a k.
func sameASCII(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }

// Rank is what the rules make of a sender.
func (r Rules) Rank(platform string, event chat.Incoming) Rank {
	in := func(ids IDs) bool {
		return ids.Has(platform, event.Sender.ID) || event.Sender.Alias != "" && ids.Has(platform, event.Sender.Alias)
	}
	switch {
	case event.Sender.ID == "":
		return Stranger
	case in(r.Owners):
		return Owner
	case r.Everyone, in(r.Allowed), event.Address.Group && r.OpenChats.Has(platform, event.Address.Chat):
		return Guest
	}
	return Stranger
}

func isOn(value string) bool {
	return slices.Contains([]string{"true", "1", "yes", "on"}, strings.ToLower(value))
}

// IsOff reports whether a variable says no. An empty one says nothing.
func IsOff(value string) bool {
	return slices.Contains([]string{"false", "0", "no", "off"}, strings.ToLower(value))
}
