package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
)

// taskFlags are those that create and edit share.
type taskFlags struct {
	board.Spec
	workspace string
	cmd       *cobra.Command
}

func (f *taskFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.Body, "body", "", "the task in full, as `TEXT`")
	flags.StringVar(&f.Assignee, "assignee", "", "the `PROFILE` that works on it")
	flags.StringVar(&f.Check, "check", "", "it is done only when `CMD` exits 0 in its workspace")
	flags.StringVar(&f.workspace, "workspace", "scratch", "`WHERE` it runs: scratch, dir:PATH, worktree or worktree:REPOSITORY")
	flags.StringVar(&f.Branch, "branch", "", "the `NAME` of its work tree's branch")
	flags.BoolVar(&f.Remote, "remote", false, "run it on another machine, in a copy of its workspace")
	flags.StringVar(&f.Git, "git", "", "run it on another machine, in the repository at `URL[#REF]`")
	flags.StringVar(&f.Tenant, "tenant", "", "a `LABEL` to list it by")
	flags.IntVar(&f.Priority, "priority", 0, "the highest `N` runs first")
	flags.StringArrayVar(&f.Skills, "skill", nil, "load the skill of this `NAME` first; may be repeated")
	flags.Var((*runtimeValue)(&f.MaxSeconds), "max-runtime", "stop a run after this long, such as 90s, 30m, 2h or 1d")
	flags.IntVar(&f.MaxRetries, "max-retries", 0, "block it once `N` runs in a row have failed (default 2)")
}

// apply sets what was given.
func (f *taskFlags) apply(spec *board.Spec) {
	for name, set := range map[string]func(){
		"title":       func() { spec.Title = f.Title },
		"body":        func() { spec.Body = f.Body },
		"assignee":    func() { spec.Assignee = f.Assignee },
		"check":       func() { spec.Check, spec.AgentsCheck = f.Check, false },
		"branch":      func() { spec.Branch = f.Branch },
		"tenant":      func() { spec.Tenant = f.Tenant },
		"priority":    func() { spec.Priority = f.Priority },
		"remote":      func() { spec.Remote = f.Remote },
		"git":         func() { spec.Git = f.Git },
		"skill":       func() { spec.Skills = f.Skills },
		"max-runtime": func() { spec.MaxSeconds = f.MaxSeconds },
		"max-retries": func() { spec.MaxRetries = f.MaxRetries },
		"workspace": func() {
			kind, path, _ := strings.Cut(f.workspace, ":")
			if spec.Workspace, spec.Path = board.WorkspaceKind(kind), path; spec.Workspace != board.Worktree {
				spec.Branch = f.Branch
			}
		},
	} {
		if f.cmd.Flags().Changed(name) {
			set()
		}
	}
}

// runtimeValue is a number of seconds, which may be typed with a unit.
type runtimeValue int

func (v *runtimeValue) String() string { return strconv.Itoa(int(*v)) }
func (v *runtimeValue) Type() string   { return "TIME" }

func (v *runtimeValue) Set(typed string) error {
	number := strings.TrimRight(typed, "smhd")
	n, err := strconv.ParseFloat(number, 64)
	unit := map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[typed[len(number):]]
	if seconds := n * unit; err == nil && unit > 0 && (seconds == 0 || seconds >= 1 && seconds <= 365*86400) {
		*v = runtimeValue(seconds)
		return nil
	}
	return errors.New("give a time from 1s to 365d, such as 90s, 30m or 2h")
}

func (k *kanban) create() *cobra.Command {
	var flags taskFlags
	var draft board.Task
	var triage bool
	example := `create "make the parser accept tabs" --assignee default --workspace worktree --check "go test ./..."`
	cmd := k.command("create TITLE", "Add a task", example, 1, -1, func(_ context.Context, b *app.Board, args []string) error {
		flags.apply(&draft.Spec)
		if draft.Title, draft.Board = strings.Join(args, " "), k.board; triage {
			draft.Status = board.Triage
		}
		task, err := b.Create(draft)
		if err == nil {
			defer k.doubt(b, task)
		}
		return k.changed(task, err)
	})
	flags.register(cmd)
	cmd.Flags().StringArrayVar(&draft.Parents, "parent", nil, "wait for the task with this `ID`; may be repeated")
	cmd.Flags().BoolVar(&triage, "triage", false, "keep it in triage until it is promoted")
	cmd.Flags().StringVar(&draft.Key, "idempotency-key", "", "if a task has this `KEY`, print that one and add none")
	cmd.Flags().StringVar(&draft.CreatedBy, "created-by", app.BoardUser, "sign it with `NAME`")
	return cmd
}

func (k *kanban) edit() *cobra.Command {
	var flags taskFlags
	cmd := k.command("edit ID", "Change what a task asks for", `edit t_1a2b3c4d --check "make test" --priority 5`, 1, 1, func(_ context.Context, b *app.Board, args []string) error {
		task, err := b.Edit(args[0], flags.apply)
		if err == nil && flags.cmd.Flags().Changed("check") {
			task.Before, err = nil, b.AcceptFiles(task.ID)
		}
		return k.changed(task, err)
	})
	flags.register(cmd)
	cmd.Flags().StringVar(&flags.Title, "title", "", "its new `TITLE`")
	return cmd
}

func (k *kanban) list() *cobra.Command {
	var filter board.Filter
	cmd := k.command("list", "List the tasks", "list --status ready --assignee default", 0, 0, func(_ context.Context, b *app.Board, _ []string) error {
		filter.Board = k.board
		tasks, err := b.List(filter)
		if err != nil {
			return err
		}
		columns := board.Statuses()
		slices.SortStableFunc(tasks, func(a, b board.Task) int { return slices.Index(columns, a.Status) - slices.Index(columns, b.Status) })
		return k.report(tasks, func() {
			if len(tasks) == 0 {
				k.progress("There are no such tasks. Add one with `assay kanban create TITLE`.")
				return
			}
			rows := [][]string{{"ID", "STATUS", "ASSIGNEE", "TITLE"}}
			for _, task := range tasks {
				rows = append(rows, []string{task.ID, taskState(task), cmp.Or(task.Assignee, "-"), text.Line(task.Title, max(k.out.width()-45, 30))})
			}
			k.table(rows)
		})
	})
	cmd.Aliases = []string{"ls"}
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "only those of this `STATUS`")
	cmd.Flags().StringVar(&filter.Assignee, "assignee", "", "only those of this `PROFILE`")
	cmd.Flags().StringVar(&filter.Tenant, "tenant", "", "only those with this `LABEL`")
	cmd.Flags().BoolVar(&filter.Archived, "archived", false, "include those that are archived")
	return cmd
}

func (k *kanban) show() *cobra.Command {
	cmd := k.command("show ID", "Print a task with its comments and its runs", "show t_1a2b3c4d", 1, 1, func(_ context.Context, b *app.Board, args []string) error {
		detail, err := b.Detail(args[0])
		if err != nil {
			return err
		}
		return k.report(detail, func() { k.showTask(detail) })
	})
	cmd.Aliases = []string{"runs", "log", "context"}
	return cmd
}

func (k *kanban) showTask(d board.Detail) {
	task := d.Task
	k.printf("%s  %s", task.ID, task.Title)
	var rows [][]string
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	add("status", taskState(task))
	add("reason", task.Reason)
	add("board", task.Board)
	add("assignee", task.Assignee)
	add("workspace", strings.TrimSpace(fmt.Sprint(task.Workspace, " ", task.Path, " ", task.Branch)))
	add(map[bool]string{false: "check", true: "agent's check"}[task.AgentsCheck], task.Check)
	if task.Remote {
		add("runs", strings.TrimSpace("on another machine "+task.Git))
	}
	add("skills", strings.Join(task.Skills, ", "))
	add("conversation", task.Conversation)
	if task.Claim != nil {
		add("claimed by", task.Claim.Worker+", until "+boardTime(task.Claim.Expires))
	}
	for _, parent := range d.Parents {
		add("after", fmt.Sprintf("%s (%s) %s", parent.ID, parent.Status, parent.Title))
	}
	for _, child := range d.Children {
		add("before", fmt.Sprintf("%s (%s) %s", child.ID, child.Status, child.Title))
	}
	k.table(rows)
	if task.Body != "" {
		k.printf("\n%s", task.Body)
	}
	if task.Result != "" {
		k.printf("\nResult:\n%s", text.Indent(task.Result, "  "))
	}
	k.printf("")
	for _, event := range d.Events {
		k.printf("%s", eventLine(event))
	}
}

func taskState(task board.Task) string {
	if task.Held && !task.Closed() {
		return string(task.Status) + " (held)"
	}
	return string(task.Status)
}

func boardTime(seconds int64) string { return time.Unix(seconds, 0).Format(minuteLayout) }
