package platform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/pairing"
	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/text"
)

// Link is a platform that has been set up, well or badly.
type Link struct {
	chat.Platform
	Adapter chat.Adapter // nil with a Problem
	Problem error
	Rules   pairing.Rules
	Home    *post.Place // where deliveries go, if a variable says
}

// Variables reads settings. The error is for one that exists and cannot be had.
type Variables func(name string) (string, error)

// Open returns a link for each platform of which a required setting has a value, unless NAME_ENABLED is false.
func Open(platforms []chat.Platform, variables Variables) (links []Link) {
	for _, p := range platforms {
		link := Link{Platform: p}
		get := func(name string) string {
			value, err := variables(name)
			link.Problem = cmp.Or(link.Problem, err)
			return strings.TrimSpace(value)
		}
		var given, missing []string
		for _, setting := range p.Settings {
			if setting.Required && get(setting.Name) == "" {
				missing = append(missing, setting.Name)
			} else if setting.Required {
				given = append(given, setting.Name)
			}
		}
		own := func(suffix string) string { return ownVariable(get, p.Name, suffix) }
		if len(given) == 0 && link.Problem == nil || pairing.IsOff(own("ENABLED")) {
			continue
		}
		if len(missing) > 0 {
			link.Problem = cmp.Or(link.Problem, fmt.Errorf("it lacks %s", strings.Join(missing, " and ")))
		}
		link.Rules = pairing.ReadRules(own, get)
		if home := cmp.Or(own("HOME_CHANNEL"), own("HOME_ROOM"), own("HOME_ADDRESS")); home != "" {
			link.Home = &post.Place{Platform: p.Name, Address: chat.Address{Chat: home, Thread: own("HOME_CHANNEL_THREAD_ID")}}
		}
		if link.Problem == nil {
			adapter, err := p.Open(get)
			if link.Problem = cmp.Or(link.Problem, err); link.Problem == nil {
				link.Adapter = adapter
			}
		}
		links = append(links, link)
	}
	return links
}

// Variable is the name of one of the settings that every platform has, such as ALLOWED_USERS.
func Variable(platform, suffix string) string { return strings.ToUpper(platform) + "_" + suffix }

func ownVariable(get func(string) string, platform, suffix string) string {
	if platform == "whatsapp" { // Hermes has two adapters for it
		return cmp.Or(get("WHATSAPP_CLOUD_"+suffix), get(Variable(platform, suffix)))
	}
	return get(Variable(platform, suffix))
}

// OwnerSetting is the setting that names the owner, for the platforms that have one.
func OwnerSetting(p chat.Platform) []chat.Setting {
	if p.Name == "webhook" {
		return nil
	}
	help := "Your own id on " + p.Title + ". Without it, write to the bot, and it sends you a code to pair with."
	if p.Name == "email" {
		help = "The address that you will write from."
	}
	return []chat.Setting{{Name: Variable(p.Name, "OWNERS"), Help: help}}
}

// Adapters maps each link's name to its adapter.
func Adapters(links []Link) map[string]chat.Adapter {
	adapters := map[string]chat.Adapter{}
	for _, link := range links {
		adapters[link.Name] = link.Adapter
	}
	return adapters
}

// Names lists the platforms' names.
func Names() (names []string) {
	for _, p := range All() {
		names = append(names, p.Name)
	}
	return names
}

// Secrets names the settings that no command may be given unasked, whatever they are called.
func Secrets() (names []string) {
	for _, p := range All() {
		for _, setting := range p.Settings {
			if setting.Secret {
				names = append(names, setting.Name)
			}
		}
	}
	return names
}

// Named finds a platform. Hermes's names serve too.
func Named(name string) (chat.Platform, error) {
	name = strings.ToLower(name)
	name = cmp.Or(map[string]string{"whatsapp_cloud": "whatsapp", "whatsapp-cloud": "whatsapp", "lark": "feishu"}[name], name)
	if i := slices.Index(Names(), name); i >= 0 {
		return All()[i], nil
	}
	if near := text.Nearest(name, Names()); near != "" {
		return chat.Platform{}, fmt.Errorf("there is no platform %q; did you mean %s?", text.Line(name, 40), near)
	}
	return chat.Platform{}, fmt.Errorf("there is no platform %q; they are %s", text.Line(name, 40), strings.Join(Names(), ", "))
}

// Locate reads PLATFORM[:CHAT[:THREAD]]. Some platforms have colons in their ids.
func Locate(target string) (post.Place, error) {
	name, rest, _ := strings.Cut(strings.TrimSpace(target), ":")
	p, err := Named(name)
	place := post.Place{Platform: cmp.Or(p.Name, name), Address: chat.Address{Chat: rest}}
	switch p.Name {
	case "matrix":
		if room, event, threaded := strings.Cut(rest, ":$"); threaded {
			place.Chat, place.Thread = room, "$"+event
		}
	case "signal", "whatsapp", "irc":
	default:
		place.Chat, place.Thread, _ = strings.Cut(rest, ":")
	}
	return place, err
}
