package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/text"
)

// These commands read and change what the home keeps.

const maxListed = 40

// list says lines, or none if there are none.
func (x *exchange) list(lines []string, none string) {
	if len(lines) > maxListed {
		lines = append(lines[:maxListed:maxListed], fmt.Sprintf("… and %d more", len(lines)-maxListed))
	} else if len(lines) == 0 {
		lines = []string{none}
	}
	x.say("%s", strings.Join(lines, "\n"))
}

// memory works on the lane's own, so it shows a guest or a group nothing of the owner's.
func memory(_ context.Context, x *exchange, arg string) error {
	warn := func(warning string) {
		if x.isOwner() {
			x.notice(warning)
		}
	}
	verb, words, _ := strings.Cut(arg, " ")
	switch words = strings.TrimSpace(words); {
	case verb == "" || verb == "list":
		memories, err := x.app.Memories(x.owner(), false, warn)
		var lines []string
		for i := len(memories) - 1; i >= 0; i-- {
			lines = append(lines, strings.TrimPrefix(fmt.Sprintf("#%d ", memories[i].ID), "#0 ")+text.Line(memories[i].Text, 200))
		}
		if err == nil {
			x.list(lines, "I remember nothing here yet.")
		}
		return err
	case verb == "add" && words != "":
		added, err := x.app.Remember(x.owner(), fact.Draft{Text: words}, warn)
		if err == nil {
			x.say("%s", added.Describe())
		}
		return err
	case verb == "forget" && words != "":
		forgotten, err := x.app.Forget(x.owner(), strings.TrimPrefix(words, "#"), false, warn)
		if err == nil {
			x.say("I erased %s. If it has come up in this conversation, it stays there until /new.", text.Count(len(forgotten.Erased), "version"))
		}
		return err
	}
	return refusal("Use /memory, /memory add TEXT or /memory forget NUMBER.")
}

func directives(_ context.Context, x *exchange, arg string) error {
	verb, words, _ := strings.Cut(arg, " ")
	switch words = strings.TrimSpace(words); {
	case verb == "" || verb == "list":
		rules, err := x.app.Directives().List()
		var lines []string
		for _, rule := range rules {
			lines = append(lines, "#"+rule.ID+" "+rule.Text)
		}
		if err == nil {
			x.list(lines, "You have no directives.")
		}
		return err
	case verb == "add" && !strings.HasPrefix(words, "--deny"):
		rule, err := x.app.AddDirective(words, nil)
		if err == nil {
			x.say("Added directive #%s.", rule.ID)
		}
		return err
	case verb == "remove" || verb == "rm":
		rule, err := x.app.RemoveDirective(strings.TrimPrefix(words, "#"))
		if err == nil {
			x.say("Removed: %s", rule.Text)
		}
		return err
	}
	return refusal("Use /directives, /directives add TEXT or /directives remove ID. For a pattern, use `assay directives add --deny`.")
}

func skills(ctx context.Context, x *exchange, words string) error {
	all, err := x.app.Library.List(ctx)
	if err != nil {
		return err
	}
	infos, err := x.app.Describe(all...)
	var lines []string
	for _, info := range infos {
		if strings.Contains(strings.ToLower(info.ID+" "+info.Description), strings.ToLower(words)) {
			lines = append(lines, fmt.Sprintf("%s (%s): %s", inlineCode("/"+info.Record.Skill.Ref), info.Tier, text.Line(info.Description, 70)))
		}
	}
	if err == nil {
		x.list(lines, "No skill fits.")
	}
	return err
}

func jobs(_ context.Context, x *exchange, arg string) error {
	if arg != "" && arg != "list" {
		return refusal("/cron only lists the jobs. To change one, tell me in your own words.")
	}
	all, err := x.app.Jobs().List()
	var lines []string
	for _, job := range all {
		next := "not due"
		if job.Hold != "" {
			next = "paused"
		} else if !job.Next.IsZero() {
			next = "next " + job.Next.Format("Mon 2 Jan 15:04 MST")
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %s", job.Name, inlineCode(job.Schedule), next))
	}
	if err == nil {
		x.list(lines, "No job is scheduled. Ask me for one.")
	}
	return err
}

func setHome(_ context.Context, x *exchange, _ string) error {
	place := x.place
	place.Extra = ""
	err := x.g.store.Homes(x.Platform).Change(func(homes *post.Homes) { homes.Chosen = &place })
	if err == nil {
		x.say("What is delivered to %s now comes to this chat.", x.link.Title)
	}
	return err
}
