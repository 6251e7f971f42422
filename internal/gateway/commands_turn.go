package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/gateway/courier"
	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// These commands steer a lane's conversation.

const errNoTurn = refusal("This conversation has had no turn yet.")

func startNew(_ context.Context, x *exchange, _ string) error {
	if err := x.g.binding(x.key).Set(binding{Guest: !x.isOwner()}); err != nil {
		return err
	}
	x.g.setYolo(x.key, false)
	x.closeSession()
	x.say("This is a new conversation.")
	return nil
}

func (x *exchange) closeSession() {
	x.g.sessions.closeWhere(func(s idleSession) bool { return s.lane == x.key })
}

func stop(_ context.Context, x *exchange, _ string) error {
	dropped, stopped := x.g.stopLane(x.key)
	if x.joined = dropped; len(dropped) > 0 {
		x.say("I dropped %s that waited.", text.Count(len(dropped), "message"))
	} else if !stopped {
		x.closeSession()
		x.say("Nothing is running now.")
	}
	return nil
}

func queue(ctx context.Context, x *exchange, words string) error {
	if words == "" {
		return refusal("Put the message after the command.")
	}
	return x.answer(ctx, app.Input{Text: words})
}

func status(_ context.Context, x *exchange, _ string) error {
	g := x.g
	bound, err := g.binding(x.key).Get()
	g.mu.Lock()
	doing, yolo := "idle", g.yolo[x.key]
	if l := g.lanes[x.key]; l != nil && l.question != nil {
		doing = "waiting for your answer"
	} else if l != nil {
		doing = "working, with " + text.Count(len(l.waiting), "message") + " waiting"
	}
	g.mu.Unlock()
	rank := map[bool]string{true: "my owner", false: "a guest"}[x.isOwner()]
	lines := []string{"You are " + rank + ", with the id " + inlineCode(x.Sender.ID) + ".", "This chat is " + inlineCode(x.place.String()) + ", and I am " + doing + "."}
	if x.isOwner() {
		lines = append(lines, "Model: "+inlineCode(cmp.Or(bound.Model, x.app.Config.Model.Name, x.app.Config.Model.Provider, "none")),
			"Conversation: "+inlineCode(cmp.Or(bound.Conversation, "new")), "Folder: "+inlineCode(x.folder()),
			"Approvals: "+map[bool]string{true: "answered with yes", false: "asked"}[yolo])
	}
	x.say("%s", strings.Join(lines, "\n"))
	return err
}

func (g *gateway) setYolo(lane string, on bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if delete(g.yolo, lane); on {
		g.yolo[lane] = true
	}
}

func yolo(_ context.Context, x *exchange, arg string) error {
	if arg != "" && arg != "on" && arg != "off" {
		return refusal("Use /yolo, /yolo on or /yolo off.")
	}
	x.g.mu.Lock()
	on := arg == "on" || arg == "" && !x.g.yolo[x.key]
	x.g.mu.Unlock()
	if x.g.setYolo(x.key, on); on {
		x.say("Approvals here are answered with yes, until /new or a restart. Your directives and the sandbox still hold.")
	} else {
		x.say("I now ask for approvals.")
	}
	return nil
}

// inOldSession is inSession for what makes no sense before the first turn.
func (x *exchange) inOldSession(do func(*session) error) error {
	return x.inSession(func(s *session) error {
		if s.IsNew() {
			return errNoTurn
		}
		return do(s)
	})
}

func retry(ctx context.Context, x *exchange, _ string) error {
	var input app.Input
	err := x.inOldSession(func(s *session) (err error) {
		if input, err = s.LastInput(); err == nil {
			_, err = x.app.Undo(ctx, s.Conversation(), false)
		}
		return err
	})
	if err != nil {
		return err
	}
	return x.answer(ctx, input)
}

func undo(ctx context.Context, x *exchange, arg string) error {
	return x.inOldSession(func(s *session) error {
		undone, err := x.app.Undo(ctx, s.Conversation(), arg == "--force" || arg == "—force") // phones join the dashes
		if err == nil {
			x.say("%s", undone.Describe())
		}
		return err
	})
}

func diff(ctx context.Context, x *exchange, _ string) error {
	return x.inOldSession(func(s *session) error {
		changed, err := x.app.Diff(ctx, s.Conversation())
		if err == nil && len(changed.Changes) == 0 {
			x.say("The last turn changed no file.")
		} else if err == nil {
			x.say("%s", courier.Code("diff", changed.Diff))
		}
		return err
	})
}

func setGoal(ctx context.Context, x *exchange, arg string) error {
	clears := slices.Contains([]string{"clear", "off"}, strings.ToLower(arg))
	err := x.inSession(func(s *session) error {
		goal, err := s.Goal()
		switch {
		case err != nil:
			return err
		case arg == "":
			x.say("%s", goal.Describe())
			return nil
		case clears:
			x.say("The goal and its checks are cleared.")
			return s.SetGoal(ctx, journal.Goal{}, "")
		}
		goal.Text = arg
		return s.SetGoal(ctx, goal, "")
	})
	if err != nil || arg == "" || clears {
		return err
	}
	return x.answer(ctx, app.Input{Text: arg})
}

func addCheck(ctx context.Context, x *exchange, line string) error {
	return x.inSession(func(s *session) error {
		goal, err := s.AddCheck(ctx, line)
		if err == nil {
			x.say("%s", goal.Describe())
		}
		return err
	})
}

func useModel(ctx context.Context, x *exchange, name string) error {
	if strings.ContainsAny(name, " \t\n") {
		return refusal("Give one name. `assay model` changes the provider.")
	}
	return x.inSession(func(s *session) error {
		if name != "" {
			if err := s.UseModel(name); err != nil {
				return err
			}
			s.terms.model = name
			if err := x.g.binding(x.key).Change(func(b *binding) { b.Model = name }); err != nil {
				return err
			}
		}
		x.say("The model is %s.", inlineCode(s.Model(ctx).Name))
		return nil
	})
}

func compress(ctx context.Context, x *exchange, focus string) error {
	return x.inOldSession(func(s *session) error {
		done, err := s.Compress(ctx, focus, func(agent.Event) {})
		if err == nil {
			x.say("The conversation went from about %d tokens to %d.", done.Before, done.After)
		}
		return err
	})
}

func usage(_ context.Context, x *exchange, _ string) error {
	return x.inOldSession(func(s *session) error {
		report, err := x.app.Usage(0, s.ID())
		if total := report.Total; err == nil {
			x.say("%s to the model, %d tokens in (%d cached) and %d out, $%.4f.", text.Count(total.Calls, "call"), total.Input, total.CacheRead, total.Output, total.CostUSD)
			if total.Unpriced > 0 {
				x.notice("The cost leaves out " + text.Count(total.Unpriced, "call") + " with no known price.")
			}
		}
		return err
	})
}

func learn(ctx context.Context, x *exchange, what string) error {
	if bound, err := x.g.binding(x.key).Get(); err != nil {
		return err
	} else if what == "" && !bound.Answered {
		return refusal("Say what to learn, as in /learn how we publish the site.")
	}
	return x.answer(ctx, app.Input{Text: app.LearnRequest(what)})
}

// rate counts the answer that the command replies to, or else the last answer or delivery here.
func rate(good bool) func(context.Context, *exchange, string) error {
	return func(ctx context.Context, x *exchange, _ string) error {
		letter, err := x.rated()
		if err != nil {
			return err
		} else if letter == nil || letter.Conversation == "" {
			return refusal("Send that as a reply to an answer of mine, or to a job's output, of the last 30 days.")
		}
		conversation, err := x.app.Store.Conversation(letter.Conversation)
		if err != nil {
			return refusal("The conversation behind that message is gone.")
		}
		news, err := x.app.RateTurn(ctx, conversation, letter.Turn, good)
		if len(news) > 0 {
			x.say("%s", strings.Join(news, "\n"))
		}
		return err
	}
}

func (x *exchange) rated() (*post.Letter, error) {
	if letter, err := x.answered(); letter != nil || err != nil || x.ReplyTo != "" && x.ReplyTo != x.Address.Thread {
		return letter, err
	}
	bound, err := x.g.binding(x.key).Get()
	if err != nil {
		return nil, err
	}
	return x.g.store.LastRatable(x.place, bound.Conversation)
}
