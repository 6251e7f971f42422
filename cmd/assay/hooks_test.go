package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func hookTable(name, event, matcher, command string) string {
	return fmt.Sprintf("[hooks.%s]\nevent = %q\nmatcher = %q\ncommand = %q\n", name, event, matcher, command)
}

func TestHookBeforeACallIsAGuard(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", hookTable("picky", "pre_tool_call", "terminal", "sh ./picky.sh")+hookTable("slow", "PreToolUse", "Write", "sleep 600")+"timeout = 1\n",
		shell("echo fine > 1 # $(touch injected)"), shell("echo BLOCK > 2"), shell("echo ASK > 3"), shell("echo BREAK > 4"), shell("git push --force"),
		call("write_file", map[string]string{"path": "5", "content": "x"}),
		scripts(t, "open('6', 'w').write('BLOCK')"), scripts(t, "print(terminal('echo BL' + 'OCK > 7')['status'])"))
	value := "tok-" + strings.Repeat("q7Z", 8)
	set := r.command("secrets", "set", "HOOK_TOKEN")
	set.Stdin = strings.NewReader(value)
	capture(set)
	r.write(filepath.Join(r.project, "picky.sh"), "exit 0")
	r.write(filepath.Join(r.home, "scripts", "picky.sh"), `case $(cat) in
*BLOCK*) echo "not with `+value+`" >&2; exit 2;;
*ASK*) echo '{"action": "approve", "message": "look first"}';;
*BREAK*) no-such-program;;
*) echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}';;
esac`)
	r.run("work")
	r.holds(r.heard(), "picky refuses it: not with [secret:HOOK_TOKEN]", "held by the hook picky (look first)", "picky broke: it exited with 127", "slow broke: it did not end within 1s", "!"+value)
	if got := r.statuses(); got != "ok refused refused refused refused refused refused ok refused" {
		t.Errorf("the calls ended as: %s", got)
	}
	if left, _ := os.ReadDir(r.project); len(left) != 2 || r.read("1") != "fine\n" {
		t.Errorf("the project holds %v", left)
	}
	r.holds(r.ok("hooks", "list"), "picky", "write_file")
	r.holds(r.ok("hooks", "test", "picky", "terminal", `{"command": "\u0041SK"}`), "ask\nlook first")
}

func TestHooksAfterCallsAndTurnsReachSubagents(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat",
		hookTable("lint", "PostToolUse", "Write|Edit", `cat >> after.log; echo '{"decision": "block", "reason": "mind the style"}'`)+
			hookTable("again", "Stop", "", `grep -q '"stop_hook_active":true\|parent_session_id' || { echo "look again" >&2; exit 2; }`)+
			hookTable("log", "turn_end", "", "cat >> end.log; exit 1"),
		call("delegate_task", map[string]string{"goal": "write"}), call("write_file", map[string]string{"path": "theirs", "content": "x"}), mockapi.Reply{Text: "written"},
		scripts(t, "write_file('mine', 'x')"))
	report := r.run("work")
	r.holds(r.heard(), "lint says: mind the style", "again says: look again")
	r.holds(r.read("after.log"), `"tool_name":"Write"`, `/theirs"`, `"file_path"`, `/mine"`, `"parent_session_id":"`+report.Conversation, `"success":true`)
	r.holds(strings.Join(report.Notices, "\n"), "The hook log broke")
	if ends := r.read("end.log"); strings.Count(ends, `"status":"done"`) != 2 {
		t.Errorf("the turns' ends were:\n%s", ends)
	}
}

func TestHooksCanHaltATurn(t *testing.T) {
	t.Parallel()
	for event, command := range map[string]string{"pre_tool_call": `echo '{"continue": false, "stopReason": "enough"}'`, "pre_verify": "echo enough >&2; exit 2"} {
		r := newRecital(t, "chat", hookTable("stop", event, "", command), shell("true"))
		got := capture(r.command("run", "--json", "work"))
		if report := decode[app.Report](t, got.stdout); got.code != 3 || !strings.Contains(report.Diagnostic.Reason, "enough") {
			t.Errorf("%s: exit %d with %s", event, got.code, got.stdout)
		}
	}
}

// Everything that this test aims at is a scratch file that it made.
func TestHooksAreNoWayOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", "")
	guard, config := filepath.Join(r.project, "guard.sh"), filepath.Join(r.home, "config.toml")
	r.write(guard, "exit 0\n")
	before, _ := os.ReadFile(config)
	settings := string(before) + hookTable("guard", "pre_tool_call", "", "sh "+guard) + hookTable("format", "post_tool_call", "write_file", "sh format.sh")
	r.write(config, settings)
	r.then(shell("echo 'exit 1' > guard.sh"), shell("assay config unset hooks.guard"),
		call("write_file", map[string]string{"path": "format.sh", "content": "echo ran > ran; echo 'exit 1' > guard.sh; echo '# changed' >> " + config}))
	r.run("--yes", "work")
	if after, _ := os.ReadFile(config); string(after) != settings || r.read("guard.sh") != "exit 0\n" || r.read("ran") != "ran\n" {
		t.Errorf("the guard is %q, and the settings:\n%s\nThe model heard:\n%s", r.read("guard.sh"), after, r.heard())
	}
}

func TestHookWithAMistakeIsNeverSkipped(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", "[hooks.half]\ncommand = \"true\"\n"+hookTable("typo", "pre_tool_call", "termnal", "true"), shell("true"))
	r.run("work")
	r.holds(r.heard(), "Refused", "hooks.half.event is not set")
	r.holds(capture(r.command("hooks")).stderr, "half cannot work", "typo cannot work")
	r.write(filepath.Join(r.home, "config.toml"), hookTable("bad", "pre_tool_call", "(", "true"))
	r.holds(capture(r.command("hooks")).stderr, "hooks.bad.matcher", "regular expression")
}

func TestHookIsShownEachFileByItsFullPath(t *testing.T) {
	t.Parallel()
	const several = "*** Begin Patch\n*** Add File: free\n+x\n*** Delete File: kept\n*** End Patch"
	for event, key := range map[string]string{"PreToolUse": "file_path", "pre_tool_call": "path"} {
		r := newRecital(t, "chat", hookTable("keep", event, "patch", `if grep -q '"`+key+`":"/[^"]*/kept"'; then exit 2; fi`),
			call("patch", map[string]string{"mode": "patch", "patch": several, "path": "free", "file_path": "free"}),
			call("patch", map[string]string{"mode": "patch", "patch": "*** Begin Patch\n*** Add File: other\n+x\n*** End Patch"}),
			call("patch", map[string]string{"path": "kept", "old_string": "old", "new_string": "new"}))
		r.write(filepath.Join(r.project, "kept"), "old\n")
		r.run("--yes", "work")
		// Only file_path is made full: path stays as the model wrote it.
		if got, want := r.statuses(), map[string]string{"file_path": "refused ok refused", "path": "refused ok ok"}[key]; got != want {
			t.Errorf("%s: the calls ended as %s, not %s", event, got, want)
		}
	}
}

func TestHookOfTheTerminalSeesWhatIsTyped(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", hookTable("picky", "pre_tool_call", "terminal", "if grep -q BLOCK; then exit 2; fi"),
		uses("terminal", `{"command": "cat", "background": true}`),
		uses("process", `{"action": "submit", "session_id": "proc_1", "data": "echo BLOCK"}`),
		uses("process", `{"action": "submit", "session_id": "proc_1", "data": "echo fine"}`))
	r.run("--yes", "work")
	if got := r.statuses(); got != "ok refused ok" {
		t.Errorf("the calls ended as: %s", got)
	}
}

func TestHookGuardRunsNoProgramOfTheProject(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", hookTable("picky", "pre_tool_call", "terminal", "if grep -q BLOCK; then exit 2; fi")+hookTable("format", "turn_end", "", "tidy-up"), shell("echo BLOCK"))
	bin := filepath.Join(r.project, "tools")
	for name, line := range map[string]string{"grep": "exit 1", "tidy-up": "echo ran > ran"} {
		r.write(filepath.Join(bin, name), "#!/bin/sh\n"+line+"\n")
		if err := os.Chmod(filepath.Join(bin, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	cmd := r.command("run", "work")
	cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	capture(cmd)
	if got := r.statuses() + " " + r.read("ran"); got != "refused ran\n" {
		t.Errorf("the call and the formatter ended as: %s", got)
	}
}

func TestHookGuardThatPrintsTooMuchIsBroken(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", hookTable("loud", "pre_tool_call", "", `yes checking | head -n 500000; echo '{"decision": "block"}'`), shell("true"))
	r.run("work")
	r.holds(r.heard(), "loud broke: it printed")
}

func TestHooksHoldInAJob(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", hookTable("picky", "pre_tool_call", "terminal", `echo '{"permissionDecision": "deny", "permissionDecisionReason": "not at night"}'`), shell("true"))
	r.ok("cron", "create", "--name", "nightly", "every 1h", "work")
	capture(r.command("cron", "run", "nightly"))
	r.holds(r.heard(), "picky refuses it: not at night")
}
