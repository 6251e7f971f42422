package main

import "testing"

func TestScriptKilledDuringACall(t *testing.T) {
	t.Parallel()
	for _, wire := range []string{"chat", "responses", "anthropic", "gemini"} {
		r := newRecital(t, wire, "", scripts(t, "terminal('echo unseen-$((6*7))'); terminal('echo x > begun; sleep 600')"))
		cmd := r.command("run", "work")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		r.eventually("the second call runs", func() bool { return r.read("begun") != "" })
		_, _ = cmd.Process.Kill(), cmd.Wait()
		r.run("--continue", "go on")
		r.holds(r.heard(), "Interrupted", "!unseen-42")
		if got := r.statuses(); got != "interrupted ok interrupted" {
			t.Errorf("%s: the calls ended as: %s", wire, got)
		}
	}
}

func TestHooksAreSetByTheUserAlone(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", "", shell("assay acp"), shell("assay hooks test log"))
	r.ok("config", "set", "hooks.log.event", "turn_end")
	r.ok("config", "set", "hooks.log.command", "cat > ended")
	r.run("--yes", "work")
	r.holds(r.read("ended"), `"status":"done"`)
	r.holds(r.heard(), "`assay acp` would change", "`assay hooks test log` would change")
}
