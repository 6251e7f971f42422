package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/work/board"
)

// markup would show as an element, were it ever taken for HTML.
const markup = `<img id=planted src=x onerror="document.title='run'">`

// One browser serves all the flows, since its start costs more than any of them.
func TestDashboardInABrowser(t *testing.T) {
	d := openDashboard(serve(t))
	for _, flow := range []func(){d.emptyPages, d.library, d.proposals, d.evolution, d.chatting, d.history, d.memory, d.jobs, d.board, d.editingATask, d.phone, d.loggingOut} {
		flow()
	}
}

func (d *dashboardTab) staysText(selector string) {
	d.Helper()
	d.sees(selector, markup)
	d.until(`!document.querySelector("#planted, main img:not([src='mark.svg']), a[href^=javascript i], a[href^=data i]")`)
}

func (d *dashboardTab) emptyPages() {
	d.until(`!location.href.includes("ticket") && !JSON.stringify(localStorage).includes(%s) && !document.cookie`, d.key)
	for key, says := range map[string]string{
		"h": "No conversations yet", "b": "The board is empty", "j": "No jobs yet", "p": "Nothing to review", "e": "No runs yet", "m": "No rules yet", "u": "No use in these days",
	} {
		d.press("g" + key)
		d.sees("main", says)
	}
	d.visit("skills/no-such-skill")
	d.sees(".empty", "no skill is named")
}

func (d *dashboardTab) library() {
	d.visit("skills")
	d.sees(".skill", "review-a-diff")
	d.write(filepath.Join(d.home, "skills/stamp/SKILL.md"), "---\nname: stamp\ndescription: Stamp a letter. "+markup+"\n---\n## Steps\n\n"+markup+
		"\n\n[bad](javascript:alert(1)) ![far](https://pictures.test/x.png) [good](https://docs.test/a_(b))\n\n| a | b |\n|---|--:|\n| **bold** | `x\\|y` |\n\n1. one\n   - inner\n\n```html\n<b>code</b>\n```\n"+
		strings.Repeat(">", 5000)+" deep\n\n"+strings.Repeat("[a](**_`", 5000)+"\n")
	d.staysText(".skill") // a file that was added by hand shows up by itself
	d.press("/stam")
	d.lacks(".skill", "review-a-diff")
	d.click(".skill", "stamp")
	d.staysText(".markdown p")
	for selector, text := range map[string]string{
		"a[href='https://docs.test/a_(b)']": "good", "a": "Image: far", ".unlinked": "bad", "td strong": "bold", "td.number code": "x|y", "ol ul li": "inner", "pre": "<b>code</b>", "blockquote": "deep",
	} {
		d.sees(".markdown "+selector, text)
	}

	for i := range 3 {
		d.run("--yes", "--check", fmt.Sprint("test -f stamped", i), fmt.Sprint("/stamp\nrun touch stamped", i))
	}
	d.sees("h1", "recommended")
	d.until(`document.querySelectorAll(".point.good").length === 3 && document.querySelector(".chart[aria-label^='3 loads']")`)
	for _, verb := range []string{"Pin", "Unpin"} {
		d.click("button", verb)
		d.lacks("button", verb)
		if pinned := d.skillNamed("stamp").Pinned; pinned != (verb == "Pin") {
			d.Errorf("after %s, pinned is %t", verb, pinned)
		}
	}
	d.visit("chat")
	d.say("/stamp say stamped")
	d.click(".rating button", "Bad")
	d.sees(".toast.good", "stamp")
	d.visit("skills/stamp")
	d.until(`document.querySelectorAll(".point.bad").length === 1`)
	d.click("button", "Reject")
	d.sees("dialog", "Reject stamp?")
	d.press("too slow" + kb.Enter)
	d.sees("h1", "quarantined")
	if got := d.skillNamed("stamp").Tier; got != "quarantined" {
		d.Errorf("after a rejection it is %s", got)
	}
	d.visit("skills?tier=quarantined")
	d.until(`document.querySelectorAll(".skill").length === 1 && document.querySelectorAll(".skill .strip .good").length === 3`)
	d.sees(".histogram div", "1\n2–4")
}

func (d *dashboardTab) proposals() {
	path := filepath.Join(d.home, "skills/parcels/SKILL.md")
	d.write(path, parcelSkill)
	book := ledger.Ledger{Store: d.journalStore(), Library: skill.Open(filepath.Join(d.home, "skills"), "")}
	d.visit("proposals")
	for _, verb := range []string{"Decline", "Accept"} {
		parcels, err := book.Library.Get(d.Context(), "parcels")
		d.must(err)
		edit := func(r *skill.Revision) error { return r.WriteFile(skill.FileName, parcelSkill+verb+markup+"\u202e\n") }
		_, err = book.Propose(parcels, edit, ledger.Basis{By: journal.ByAgent, Reason: "it lacked a step"})
		d.must(err)
		d.sees(".diff .added", verb+markup+"⟨U+202E⟩")
		d.click("button", verb)
		d.sees("main", "Nothing to review")
		if live, _ := os.ReadFile(path); strings.Contains(string(live), verb) != (verb == "Accept") {
			d.Errorf("after %s the skill is:\n%s", verb, live)
		}
	}
}

func (d *dashboardTab) evolution() {
	run := journal.RunRef{Run: "r1", Name: "parcels"}
	d.visit("evolution")
	d.must(d.journalStore().AppendToHome(
		&journal.Evolution{RunRef: run, Split: journal.Split{Train: []string{"a"}, Validation: []string{"b", "c"}, Test: []string{"d"}}},
		&journal.EvolutionStep{RunRef: run, Result: journal.StepSeed, Version: "0123456789", Scores: []float64{1, 0}, Spent: 2}))
	d.click("a.row", "unfinished")
	d.sees("td", "01234567", "1/2")
}

func (d *dashboardTab) say(message string) {
	d.Helper()
	d.click(".composer textarea", "")
	d.press(message + kb.Enter)
}

func (d *dashboardTab) chatting() {
	d.visit("chat")
	d.say("say **walrus** " + markup)
	d.sees(".steps:not(.live) .markdown strong", "walrus")
	d.staysText(".markdown")
	d.staysText(".said")

	const command = "git push --force nowhere; touch pushed"
	for _, choice := range []string{"Deny", "Allow once"} {
		d.say("run " + command)
		d.sees(".approval", command)
		if choice == "Deny" {
			d.do(chromedp.Reload()) // the turn goes on, and the question is still there
		} else {
			d.say("say steered")
			d.sees(".said", "Waits for the next step")
		}
		d.click(".approval button", choice)
		d.lacks(".live", "")
		if _, err := os.Stat(filepath.Join(d.workspace, "pushed")); (err == nil) != (choice != "Deny") {
			d.Errorf("after %s: %v", choice, err)
		}
	}
	d.sees(".call summary", "refused")
	d.sees(".said", "Added during the turn")
	d.wantText(d.modelSaw(), "say steered")

	d.say("hang")
	d.sees(".live .markdown", "I am thinking") // of a reply that never ends, so it was streamed
	d.click("button", "Stop")
	d.sees(".banner", "cancelled")
	d.say("fail")
	d.sees(".banner", "the provider is unwell")
}

func (d *dashboardTab) history() {
	d.visit("conversations")
	d.staysText(".row")
	d.press("/walrus")
	d.click(".row mark", "walrus")
	d.sees("[data-sought]", "walrus")
	d.click(".call summary", "refused")
	d.sees(".call pre", "command: git push")
	d.click(".tabs a", "Every entry")
	d.click(".step:has(.remark) .tool", "Entry")
	d.sees("dialog", `"kind"`)
	d.press(kb.Escape)
	d.click(".heading a", "Context")
	d.sees("td", "tool terminal")
	d.visit("usage")
	d.sees("td", "model", "guard", "recall", "main")
}

func (d *dashboardTab) memory() {
	d.visit("memory")
	d.click("button", "Add a directive")
	d.sees("dialog", "Rule")
	d.press("No " + markup + kb.Tab + "docker *")
	d.ok("memory", "add", "The kettle is in the attic.")
	d.sees(".row", "in the attic") // and what was typed outlasts the update
	d.click("dialog button", "Add")
	d.staysText(".row")
	d.wantText(d.ok("directives", "list"), "No "+markup, "denies: docker *")
	d.click(".tool", "Remove rule 1")
	d.click("dialog button", "Remove")
	d.sees("main", "No rules yet")

	d.click(".tool", "Correct")
	d.sees("dialog", "Correct a fact")
	d.press("No longer: ")
	d.click("dialog button", "Save")
	d.sees(".row", "No longer")
	d.click(".tabs a", "With changes")
	d.sees(".row.past", "superseded", "removed")
	d.click(".tool", "Erase")
	d.click("dialog button", "Erase")
	d.lacks(".row", "attic")
	if left := d.ok("memory", "list", "--all"); strings.Contains(left, "attic") {
		d.Errorf("it is still remembered: %s", left)
	}
}

func (d *dashboardTab) jobs() {
	d.visit("cron")
	d.ok("cron", "create", "0 8 * * *", "Greet.\nsay "+markup, "--name", "greeting")
	d.click("button", "Run now")
	d.click(".run summary", "done")
	d.staysText(".run .markdown")
	d.click("button", "Pause")
	d.sees(".job", "paused")
	d.wantText(d.ok("cron", "list"), "paused")
}

func (d *dashboardTab) board() {
	d.visit("board")
	d.click("button", "New task")
	d.sees("dialog", "Title")
	d.press("Paint" + kb.Tab + kb.Tab + kb.Tab + "test -f painted" + kb.Tab + d.project + kb.Enter)
	d.sees("[data-key=ready] .task", "Paint")
	task := decode[[]board.Task](d.T, d.ok("kanban", "list", "--json"))[0].ID

	d.drag("Paint", "done")
	d.sees(".toast.bad", "is not done")
	d.wantTask(task, board.Ready)
	d.drag("Paint", "blocked")
	d.sees("[data-key=blocked] .task", "Paint")
	d.wantTask(task, board.Blocked)

	d.write(filepath.Join(d.project, "painted"), "")
	d.do(chromedp.Focus(chromedp.CSS(".task .tool")))
	d.press(kb.Enter)
	d.sees("dialog :focus", "Ready")
	d.press(kb.Tab + kb.Tab + kb.Enter)
	d.sees("[data-key=done] .task :focus", "Move Paint")
	d.wantTask(task, board.Done)

	d.ok("kanban", "create", markup)
	d.staysText(".task")
}

func (d *dashboardTab) editingATask() {
	const check, body = "cd site\nmake test", "One.\r\nTwo."
	id := decode[board.Task](d.T, d.ok("kanban", "create", "Sand", "--check", check, "--body", body, "--triage", "--json")).ID
	d.visit("board/" + id)
	d.click("button", "Edit")
	d.sees("dialog", "Edit the task")
	d.press(kb.End + " it" + kb.Enter)
	d.sees("h1", "Sand it")
	if task := d.wantTask(id, board.Triage); task.Check != check || task.Body != body {
		d.Errorf("a new title changed the check to %q, and the details to %q", task.Check, task.Body)
	}
	d.click("button", "Comment")
	d.sees("dialog", "Add a comment")
	d.press(markup)
	d.click("dialog button", "Add")
	d.staysText(".row")
	d.wantText(d.ok("kanban", "show", id), markup)
	d.visit("board")
}

func (d *dashboardTab) phone() {
	d.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateTouch))
	d.do(chromedp.TapXY(d.centre("[data-key=ready] .tool", "Move")))
	d.do(chromedp.TapXY(d.centre("dialog button", "Blocked")))
	d.sees("[data-key=blocked] .task", markup)
	for _, page := range strings.Fields("overview skills/stamp chat conversations board cron skills evolution/r1 memory context usage") {
		d.visit(page)
		d.until("document.documentElement.scrollWidth <= 360")
	}
	d.do(chromedp.TapXY(d.centre(".top .tool", "Menu")))
}

func (d *dashboardTab) loggingOut() {
	d.click(".tool", "Log out")
	d.sees("h1", "Log in")
	d.press("wrong" + kb.Enter)
	d.sees(".banner", "not this server's key")
	d.press(strings.Repeat(kb.Backspace, len("wrong")) + d.key + kb.Enter)
	d.sees("h1", "Cost and time")
	d.terminate()
	d.sees(".offline", "does not answer")
	d.sees("h1", "Cost and time")
}
