package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/work/cron"
)

var errUsersAlone = errors.New("only the user can allow that, with `assay cron`")

// weigh returns why the agent's action on a job needs approval. It needs none for a job of
// its own that can do no more than this conversation can, and that speaks only here.
func (t *jobTool) weigh(action string, before, after journal.Job) (string, error) {
	gains, err := t.gains(after)
	if err != nil {
		return "", err
	}
	if after.Author != journal.JobByAgent && slices.ContainsFunc(cron.Scripts(after), func(script string) bool { return !slices.Contains(cron.Scripts(before), script) }) {
		gains = append(gains, "runs its scripts as yours, past your deny patterns")
	}
	reasons := slices.Concat(gains, t.doubts(after))
	switch {
	case after.Author != journal.JobByAgent:
		reasons = slices.Insert(reasons, 0, "is yours")
	case action == "pause":
		return "", nil
	case before.UserPaused:
		reasons = slices.Insert(reasons, 0, "you have paused")
	}
	if len(reasons) == 0 {
		return "", nil
	}
	if !sameWork(before, after) {
		if name, masked := redact.MaskedName(after.Monitor); masked && after.Monitor != before.Monitor {
			return "", fmt.Errorf("the monitor's address would carry the secret %s; %w", name, errUsersAlone)
		}
		// --yes answers approvals, and lifts no other guard. So it cannot lend the agent a job's rights.
		if t.user.Yes && len(gains) > 0 {
			return "", fmt.Errorf("the job %s, and --yes does not cover that; %w", strings.Join(gains, " and "), errUsersAlone)
		}
	}
	verb := map[string]string{"create": "schedules a job", "update": "changes the job " + before.Name}[action]
	if verb == "" {
		verb = action + "s the job " + before.Name
	}
	return verb + ", which " + strings.Join(reasons, ", and "), nil
}

// sameWork reports whether two versions differ only in name, timing and hold.
func sameWork(a, b journal.Job) bool {
	b.Name, b.Author, b.Hold, b.UserPaused = a.Name, a.Author, a.Hold, a.UserPaused
	b.Schedule, b.Zone, b.Anchor, b.Since, b.StopAfter, b.RanBefore = a.Schedule, a.Zone, a.Anchor, a.Since, a.StopAfter, a.RanBefore
	return sameJSON(a, b)
}

// gains lists the rights that a job has and this conversation lacks.
func (t *jobTool) gains(job journal.Job) (gains []string, err error) {
	here, elsewhere := t.conversation.Folder, job.Workdir != "" && job.Workdir != t.conversation.Folder
	grants, err := t.app.Grants().List()
	for _, g := range grants {
		if g.Conversation == "" && (g.Job != "" && g.Job == job.ID || g.Job == "" && elsewhere && g.Folder == job.Workdir) {
			gains = append(gains, "holds your grant of "+strings.Join(slices.Concat(g.Secrets, g.Hosts, g.Paths, g.Commands, g.Exact), ", "))
		}
	}
	if job.Check != "" {
		gains = append(gains, "has a check that counts as yours")
	}
	if job.BaseURL != "" {
		gains = append(gains, "sends its work to "+job.BaseURL)
	}
	if elsewhere && !isWithin(job.Workdir, here) {
		gains = append(gains, "works in "+job.Workdir)
	}
	limited := t.app.toolsets
	if limited != nil && (len(job.Toolsets) == 0 || slices.ContainsFunc(job.Toolsets, func(set string) bool { return !slices.Contains(limited, set) })) {
		gains = append(gains, "has tools that this conversation lacks")
	}
	if len(cron.Scripts(job)) > 0 && (t.helper.Remote() || !t.agent.Door.Tools.Has("terminal")) {
		gains = append(gains, "runs commands on this machine")
	}
	if cron.IsURL(job.Monitor) && !t.app.Config.Sandbox.Network {
		gains = append(gains, "uses the network")
	}
	for _, target := range t.otherChats(job) {
		if _, chat, named := strings.Cut(target, ":"); named && !t.userWrote(chat) {
			gains = append(gains, "delivers to "+target)
		}
	}
	return gains, err
}

// doubts lists what else the user should see before it happens with nobody watching.
func (t *jobTool) doubts(job journal.Job) (doubts []string) {
	for _, script := range cron.Scripts(job) {
		doubts = append(doubts, "runs the script "+script)
	}
	if cron.IsURL(job.Monitor) {
		doubts = append(doubts, "fetches "+job.Monitor)
	}
	if model := strings.TrimSpace(job.Provider + " " + job.Model); model != "" {
		doubts = append(doubts, "uses the model "+model)
	}
	for _, target := range t.otherChats(job) {
		if _, chat, named := strings.Cut(target, ":"); !named || t.userWrote(chat) {
			doubts = append(doubts, "delivers to "+target)
		}
	}
	if t.conversation.Owner != (journal.Owner{}) {
		doubts = append(doubts, "can search your own conversations")
	}
	return doubts
}

func (t *jobTool) otherChats(job journal.Job) []string {
	targets := slices.Compact(slices.Sorted(slices.Values(slices.Concat(job.Deliver, job.FailureDeliver))))
	return slices.DeleteFunc(targets, func(target string) bool { return target == cron.Local || target == t.user.Place })
}

// userWrote reports whether the user's own words in this conversation name a chat.
func (t *jobTool) userWrote(chat string) bool {
	entries, _ := t.conversation.Entries(0) // what cannot be read names nothing
	return slices.ContainsFunc(entries, func(entry journal.Entry) bool {
		request, ok := entry.Body.(*journal.Request)
		return ok && goal.Mentions(request.Text, chat)
	})
}
