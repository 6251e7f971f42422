package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/courier"
	"github.com/assay-agent/assay/internal/gateway/platform"
	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
)

const (
	digestEvery      = 7 * 24 * time.Hour
	maxProposalsSent = 5
	maxDiffBytes     = 6_000
	versionLetters   = 8
)

// sendDigest puts the open proposals to the owner, at most once a week.
func (g *gateway) sendDigest(ctx context.Context, now time.Time) error {
	sent := post.SlotOf[time.Time](g.store, "digest")
	if last, err := sent.Get(); err != nil || now.Sub(last) < digestEvery {
		return err
	}
	place, err := g.ownersChat()
	if place == nil {
		return err
	}
	letters, err := proposalLetters(ctx, g.app.Fork())
	if len(letters) == 0 {
		return err
	}
	letters[0].Text = "Your weekly digest. " + letters[0].Text
	for i := range letters {
		letters[i].Key = fmt.Sprint("digest/", now.Format(time.DateOnly), "/", i)
	}
	if err := g.post(*place, letters...); err != nil {
		return err
	}
	return sent.Set(now)
}

// ownersChat prefers a private chat, since skills are nobody else's business.
func (g *gateway) ownersChat() (found *post.Place, err error) {
	for _, name := range platform.Names() {
		if l := g.links[name]; l != nil && l.Adapter != nil && !l.Adapter.Traits().Signed {
			homes, err := g.store.Homes(name).Get()
			if homes.Private != nil || err != nil {
				return homes.Private, err
			}
			found = cmp.Or(found, homes.Chosen, homes.Configured)
		}
	}
	return found, nil
}

func proposalLetters(ctx context.Context, a *app.App) ([]post.Letter, error) {
	open, err := a.FindProposals(ctx, nil)
	if len(open) == 0 || err != nil {
		return nil, err
	}
	letters := []post.Letter{{Text: "Waiting for your decision: " + text.Count(len(open), "change") + " to skills."}}
	if len(open) > maxProposalsSent {
		letters[0].Text += fmt.Sprintf(" Here are the first %d; /proposals then shows the next.", maxProposalsSent)
	}
	for _, p := range open[:min(len(open), maxProposalsSent)] {
		letters = append(letters, proposalLetter(a, p))
	}
	return letters, nil
}

// proposalLetter offers to accept only what it shows whole.
func proposalLetter(a *app.App, p ledger.Proposal) post.Letter {
	lines := []string{fmt.Sprintf("**Proposal %d** for %s, by the %s.", p.Number, inlineCode(p.Skill.Ref), p.Wanted.By)}
	if p.Wanted.Reason != "" {
		lines = append(lines, "Because "+text.Line(p.Wanted.Reason, 400)+".")
	}
	for _, absorbed := range p.Wanted.Absorbs {
		lines = append(lines, "It archives "+inlineCode(absorbed.ID)+".")
	}
	buttons := []chat.Button{{Label: "Accept", Data: fmt.Sprint("/accept ", p.Number)}, {Label: "Decline", Data: fmt.Sprint("/decline ", p.Number)}}
	if p.Wanted.Version == "" {
		lines = append(lines, "It archives the skill.")
	} else if diff, err := a.SkillDiff(p.Skill, []string{p.Wanted.Parent, p.Wanted.Version}); err == nil && len(diff) <= maxDiffBytes {
		lines = append(lines, courier.Code("diff", text.Printable(diff)))
	} else {
		lines, buttons = append(lines, fmt.Sprintf("It cannot be shown here. Read it with `assay skills proposals show %d`.", p.Number)), buttons[1:]
	}
	return post.Letter{Text: strings.Join(lines, "\n"), Buttons: buttons}
}

func proposals(ctx context.Context, x *exchange, _ string) (err error) {
	if x.replies, err = proposalLetters(ctx, x.app); len(x.replies) == 0 && err == nil {
		x.say("No proposal is waiting.")
	}
	return err
}

func decide(accept bool) func(context.Context, *exchange, string) error {
	return func(ctx context.Context, x *exchange, number string) error {
		chosen, err := x.app.FindProposals(ctx, []string{number})
		if app.IsUsage(err) {
			return refusal("That proposal is not open: it has been decided, or its skill has changed. /proposals shows those that are.")
		} else if err != nil {
			return err
		}
		if err := x.app.Decide(ctx, chosen[0], accept); err != nil {
			return err
		}
		x.say("%s proposal %d for %s.", map[bool]string{true: "Accepted", false: "Declined"}[accept], chosen[0].Number, inlineCode(chosen[0].Skill.Ref))
		return nil
	}
}

// askToVouch puts the one question that a skill without checks needs answered.
func (x *exchange) askToVouch(ctx context.Context, id string) {
	s, version, err := x.app.LiveVersion(ctx, id)
	if err != nil {
		return // it has just been moved
	}
	letter := post.Letter{Text: fmt.Sprintf("The skill %s has been used 3 times with no fault or correction. Do you approve it?", inlineCode(s.Ref))}
	if data := fmt.Sprintf("/vouch %s %.*s", s.Ref, versionLetters, version); len(data) <= chat.MaxButtonData && !strings.ContainsFunc(s.Ref, func(r rune) bool { return r <= ' ' || r > '~' }) {
		letter.Buttons = []chat.Button{{Label: "Approve it", Data: data}}
	} else {
		letter.Text += " If so: " + inlineCode("assay skills approve "+text.ShellQuote(s.Ref))
	}
	x.replies = append(x.replies, letter)
}

func vouch(ctx context.Context, x *exchange, arg string) error {
	name, asked, _ := strings.Cut(arg, " ")
	s, version, err := x.app.LiveVersion(ctx, name)
	if err != nil {
		return err
	} else if !strings.HasPrefix(version, asked) {
		return refusal("That skill has changed since I asked, so it is not approved.")
	}
	news, err := x.app.Rule(ctx, s, journal.Verdict{Ruling: journal.RuleApprove})
	if err == nil {
		x.list(news, "You have approved "+inlineCode(s.Ref)+".")
	}
	return err
}
