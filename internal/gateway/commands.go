package gateway

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/text"
)

// command is a slash command.
type command struct {
	names  string // parted by spaces
	args   string
	help   string // empty for one that is there for buttons, or for habit
	run    func(ctx context.Context, x *exchange, arg string) error
	guests bool
	urgent bool // it does not wait for the turn under way, so it must be quick and have no effect if repeated
}

func commands() []command {
	return []command{
		{names: "new reset clear", help: "start a new conversation", run: startNew, guests: true},
		{names: "stop", help: "stop the turn, and drop the messages that wait", run: stop, guests: true, urgent: true},
		{names: "queue q", args: "TEXT", help: "have a message wait for its own turn, in place of steering this one", run: queue, guests: true},
		{names: "steer", run: queue, guests: true},
		{names: "status whoami", help: "show who you are to me, and what I am doing", run: status, guests: true, urgent: true},
		{names: "approve", args: "[session | always]", help: "allow the call that I asked about; /deny refuses it", run: approve, guests: true, urgent: true},
		{names: "deny", run: deny, guests: true, urgent: true},
		{names: "answer", run: choose, guests: true, urgent: true},
		{names: "yolo", args: "[on | off]", help: "answer this chat's approvals with yes", run: yolo},
		{names: "good", help: "count an answer for the skill that it used; send it as a reply to pick one, or a job's", run: rate(true)},
		{names: "bad", help: "count it against", run: rate(false)},
		{names: "retry", help: "take back the last turn, and try again", run: retry},
		{names: "undo", help: "take back the last turn: its files and its messages", run: undo},
		{names: "diff", help: "show what the last turn did to the files", run: diff},
		{names: "goal", args: "[TEXT | clear]", help: "work until a goal is met", run: setGoal},
		{names: "check", args: "CMD", help: "add a command that must exit 0 before the work is done", run: addCheck},
		{names: "model", args: "[NAME]", help: "show or change this conversation's model", run: useModel},
		{names: "compress compact", args: "[TOPIC]", help: "summarise the conversation, to make room", run: compress},
		{names: "usage", help: "show this conversation's tokens and cost", run: usage},
		{names: "memory", args: "[add TEXT | forget NUMBER]", help: "list or change what I remember here", run: memory, guests: true},
		{names: "directives", args: "[add TEXT | remove ID]", help: "list or change your rules", run: directives},
		{names: "skills", args: "[WORDS]", help: "list or search the skills; /NAME uses one", run: skills},
		{names: "learn", args: "[WHAT]", help: "have a skill written", run: learn},
		{names: "proposals", help: "review the changes to skills that wait for you", run: proposals},
		{names: "accept", run: decide(true)},
		{names: "decline", run: decide(false)},
		{names: "vouch", run: vouch},
		{names: "cron jobs", help: "list the scheduled jobs", run: jobs},
		{names: "sethome set-home", help: "send this platform's deliveries to this chat", run: setHome},
		{names: "help start commands", help: "show this list", run: help, guests: true, urgent: true},
	}
}

func (c *command) name() string { return strings.Fields(c.names)[0] }

// splitCommand returns no name for a message that is not a command, or starts with a path.
func splitCommand(message string) (name, arg string) {
	rest, slash := strings.CutPrefix(message, "/")
	end := strings.IndexFunc(rest+" ", unicode.IsSpace)
	if !slash || strings.ContainsAny(rest[:end], "/.") {
		return "", ""
	}
	return strings.ToLower(rest[:end]), strings.TrimSpace(rest[end:])
}

func findCommand(message string) *command {
	if name, _ := splitCommand(message); name != "" {
		for _, c := range commands() {
			if slices.Contains(strings.Fields(c.names), name) {
				return &c
			}
		}
	}
	return nil
}

// command is the one that the message gives, or nil. A webhook gives none.
func (x *exchange) command() *command {
	if x.link.Adapter.Traits().Signed {
		return nil
	}
	return findCommand(x.Text)
}

func (x *exchange) obey(ctx context.Context, c *command) error {
	if !c.guests && !x.isOwner() {
		return refusal("Only my owner can use /" + c.name() + ".")
	}
	_, arg := splitCommand(x.Text)
	return c.run(ctx, x, arg)
}

// refuseUnknownCommand lets through what names a skill.
func (x *exchange) refuseUnknownCommand(ctx context.Context) error {
	name, _ := splitCommand(x.Text)
	if name == "" || x.link.Adapter.Traits().Signed {
		return nil
	}
	if x.isOwner() {
		if id, err := x.app.SkillCommand(ctx, x.Text); id != "" || err != nil {
			return err
		}
	}
	var names []string
	for _, c := range x.commands() {
		names = append(names, strings.Fields(c.names)...)
	}
	advice := "/help lists them."
	if near := text.Nearest(name, names); near != "" {
		advice = "Did you mean /" + near + "?"
	}
	return refusal("There is no command " + inlineCode("/"+text.Line(name, 40)) + ". " + advice)
}

// commands are those that are worth naming to the sender.
func (x *exchange) commands() []command {
	return slices.DeleteFunc(commands(), func(c command) bool { return c.help == "" || !x.isOwner() && (!c.guests || c.name() == "approve") })
}

func help(_ context.Context, x *exchange, _ string) error {
	lines := []string{"Write to me, and I will answer. What you write while I work steers me.\n"}
	for _, c := range x.commands() {
		lines = append(lines, strings.TrimSpace("/"+c.name()+" "+c.args)+": "+c.help)
	}
	x.say("%s", strings.TrimSpace(strings.Join(lines, "\n")+"\n\n"+x.link.Slash))
	return nil
}
