package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// sessionCommands steer the conversation, and go by the names that Hermes gives them.
func (ch *chat) sessionCommands() []slashCommand {
	return []slashCommand{
		{[]string{"/retry"}, "", "take back the last turn, and send its message again", ch.retry},
		{[]string{"/rollback"}, "[N]", "take back the last N turns; alone, show what the last one changed", ch.rollback},
		{[]string{"/title"}, "[TEXT]", "show or set this conversation's title", ch.title},
		{[]string{"/resume", "/sessions"}, "[ID | TITLE]", "go on with another conversation; alone, list the latest", ch.resume},
		{[]string{"/branch", "/fork"}, "[TITLE]", "go on in a copy of this conversation, and keep the original", ch.branch},
		{[]string{"/model"}, "[NAME]", "show the model, or use another of the provider's in this chat", ch.useModel},
		{[]string{"/yolo"}, "", "switch between asking for approvals and answering yes", ch.yolo},
		{[]string{"/stop"}, "", "stop the commands that run in the background", ch.stopCommands},
		{[]string{"/image"}, "FILE", "show the model an image with your next message", ch.attachImage},
		{[]string{"/learn"}, "[WHAT]", "have a skill written; alone, from this conversation", ch.learn},
		{[]string{"/tools", "/toolsets"}, "", "list the agent's tools", func(context.Context, string) (string, error) { return "", ch.showTools(ch.session.Tools()) }},
		{[]string{"/status", "/profile"}, "", "show the conversation, the model and the profile", ch.status},
	}
}

func (ch *chat) retry(ctx context.Context, _ string) (string, error) {
	input, err := ch.session.LastInput()
	if err == nil {
		err = undoTurn(ctx, ch.console, ch.app, ch.session.Conversation(), false)
	}
	if err != nil {
		return "", err
	}
	ch.next = input
	return input.Text, nil
}

func (ch *chat) rollback(ctx context.Context, arg string) (string, error) {
	if arg == "" || arg == "diff" {
		defer ch.progress("`/rollback 1` takes the last turn back, with its files and its messages.")
		return "", showTurnDiff(ctx, ch.console, ch.app, ch.session.Conversation())
	}
	turns, err := strconv.Atoi(arg)
	if err != nil || turns < 1 {
		return "", errors.New("give the number of turns to take back, as in /rollback 1")
	}
	for ; turns > 0 && err == nil; turns-- {
		err = undoTurn(ctx, ch.console, ch.app, ch.session.Conversation(), false)
	}
	return "", err
}

func (ch *chat) title(_ context.Context, title string) (string, error) {
	if title != "" {
		if err := ch.app.Retitle(ch.session.Conversation(), title); err != nil {
			return "", err
		}
	}
	if ch.session.Title() == "" {
		ch.progress("This conversation has no title yet.")
		return "", nil
	}
	return "", ch.report(ch.session.Conversation(), func() { ch.printf("%s", ch.session.Title()) })
}

func (ch *chat) resume(ctx context.Context, name string) (_ string, err error) {
	if screen := ch.screen.Load(); name == "" && screen != nil {
		if name, err = ch.pickConversation(ctx, screen); name == "" {
			return "", err
		}
	} else if name == "" {
		return "", ch.listConversations(ch.app, journal.Filter{Limit: 10})
	}
	record, err := (&conversationFlags{resume: strings.Trim(name, `"`)}).choose(ch.console, ch.app)
	if err == nil {
		err = ch.switchTo(record)
	}
	if err == nil {
		ch.continuing()
	}
	return "", err
}

func (ch *chat) branch(_ context.Context, title string) (string, error) {
	original := ch.session.ID()
	record, err := ch.session.Branch(title)
	if err == nil {
		err = ch.switchTo(record)
	}
	if err == nil {
		ch.progress("· now in a branch, with the same files; `/resume " + original + "` goes back")
	}
	return "", err
}

// switchTo keeps the present session if the next cannot be started.
func (ch *chat) switchTo(record *journal.Conversation) error {
	session, err := ch.app.Start(record, ch.person())
	if err != nil {
		return err
	}
	if ch.model != "" {
		if err := session.UseModel(ch.model); err != nil {
			session.Close()
			return err
		}
	}
	ch.closeSession(ch.session)
	ch.session = session
	return nil
}

func (ch *chat) useModel(ctx context.Context, name string) (string, error) {
	if strings.ContainsAny(name, " \t") || strings.HasPrefix(name, "-") {
		return "", errors.New("give one name; `assay model --provider ID NAME` changes the provider, or the model for good")
	}
	if name != "" {
		if err := ch.session.UseModel(name); err != nil {
			return "", err
		}
		ch.model = name
	}
	ch.progress("· the model is " + ch.session.Model(ctx).Name)
	return "", nil
}

func (ch *chat) yolo(_ context.Context, arg string) (string, error) {
	was := ch.flags.yes
	if arg != "" && arg != "on" && arg != "off" {
		return "", errors.New("use /yolo, /yolo on or /yolo off")
	}
	ch.flags.yes = arg == "on" || arg == "" && !was
	if err := ch.switchTo(ch.session.Conversation()); err != nil {
		ch.flags.yes = was
		return "", err
	}
	if ch.flags.yes {
		ch.notice("Approvals are now answered with yes. Your directives and the sandbox still hold.")
	} else {
		ch.notice("Assay now asks for approvals.")
	}
	return "", nil
}

func (ch *chat) stopCommands(context.Context, string) (string, error) {
	if err := ch.switchTo(ch.session.Conversation()); err != nil {
		return "", err
	}
	ch.progress("· nothing runs in the background now; Ctrl-C stops a turn")
	return "", nil
}

func (ch *chat) attachImage(_ context.Context, path string) (string, error) {
	if path == "" {
		return "", errors.New("name the file, as in /image shot.png")
	}
	image, err := app.ReadImage(strings.Trim(path, `"'`))
	if err == nil {
		ch.next.Images = append(ch.next.Images, image)
		ch.progress("· " + text.Count(len(ch.next.Images), "image") + " will go with your next message")
	}
	return "", err
}

func (ch *chat) learn(_ context.Context, what string) (string, error) {
	if what == "" && ch.session.IsNew() {
		return "", errors.New("say what to learn, as in /learn how docs/release.md says to release")
	}
	return app.LearnRequest(what), nil
}

func (ch *chat) status(ctx context.Context, _ string) (string, error) {
	status := struct {
		Conversation string `json:"conversation"`
		Title        string `json:"title"`
		Folder       string `json:"folder"`
		Model        string `json:"model"`
		Profile      string `json:"profile"`
		Yes          bool   `json:"yes"`
	}{ch.session.ID(), ch.session.Title(), ch.session.Conversation().Folder, ch.session.Model(ctx).Name, ch.app.Home.ProfileName(), ch.flags.yes}
	return "", ch.report(status, func() {
		ch.table([][]string{
			{"Conversation", status.Conversation + "  " + status.Title}, {"Folder", status.Folder}, {"Model", status.Model},
			{"Profile", fmt.Sprintf("%s (%s)", status.Profile, ch.app.Home.Dir)}, {"Approvals", map[bool]string{true: "answered with yes", false: "asked"}[status.Yes]},
		})
	})
}
