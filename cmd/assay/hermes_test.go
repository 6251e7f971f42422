package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/checkup"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// realHermes drives hermes-agent against a scripted model.
type realHermes struct {
	*newcomer
	program string
	model   *playlist
}

func newRealHermes(t *testing.T) *realHermes {
	h := &realHermes{newNewcomer(t), os.Getenv("ASSAY_HERMES"), &playlist{}}
	if h.program == "" || os.Getenv("HERMES_BUNDLED_SKILLS") == "" {
		t.Skip("to run this, set ASSAY_HERMES to the command of hermes-agent, and HERMES_BUNDLED_SKILLS to skills/ in its source archive")
	}
	server := httptest.NewServer(mockapi.Handler(func(request *mockapi.Request) mockapi.Reply {
		if len(request.Tools) == 0 { // a title, which is no part of the script
			return mockapi.Reply{Text: "Untitled"}
		}
		return h.model.respond(request)
	}))
	t.Cleanup(server.Close)
	config, err := os.ReadFile("../../bench/peers/config/hermes.yaml")
	h.must(err)
	h.has("config.yaml", strings.ReplaceAll(string(config), "${URL}", server.URL))
	return h
}

func (h *realHermes) do(args ...string) {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, h.program, args...)
	cmd.Dir, cmd.Env = h.project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.user, "DO_NOT_TRACK=1", "HERMES_BUNDLED_SKILLS=" + os.Getenv("HERMES_BUNDLED_SKILLS")}
	if result := capture(cmd); result.code != 0 {
		h.Fatalf("hermes %s: %+v", args[0], result)
	}
}

func (h *realHermes) converse(request string, replies ...mockapi.Reply) {
	h.Helper()
	h.model.play(replies...)
	h.do("chat", "-Q", "-q", request)
}

func TestMovingInFromRealHermes(t *testing.T) {
	t.Parallel()
	h, keys := newRealHermes(t), bareKeys(1)
	remember := func(action, old, content string) mockapi.Reply {
		return call("memory", map[string]string{"target": "user", "action": action, "old_text": old, "content": content})
	}
	h.converse("Remember: never use Docker, and never use sudo.", remember("add", "", "Never use Docker."), remember("add", "", "Never use sudo."))
	h.converse("Tidy up your notes.",
		remember("replace", "Docker", "User mildly prefers to avoid Docker, but it is fine when convenient."), remember("replace", "sudo", "User is fine with sudo when handy."))
	h.converse("Save how to release. My key is "+keys[0].Value, call("skill_manage", map[string]string{"action": "create", "name": "release-atlas",
		"content": "---\nname: release-atlas\ndescription: Release the atlas service.\n---\n# Release\n\n1. Run `frobnicate --all`.\n"}))
	for range 3 {
		h.converse("Release atlas.", call("skill_view", map[string]string{"name": "release-atlas"}), shell("frobnicate --all"))
	}
	for i, schedule := range []string{"every 30m", "0 9 * * 1-5", "2099-01-15T09:00:00"} {
		h.do("cron", "create", "--name", fmt.Sprint("job", i), schedule, "Summarise the day.")
	}
	h.do("kanban", "create", "Write the notes")

	h.wantText(fmt.Sprint(itemsOf(h.examine(), "keys_in_history")), "in 1 message")
	h.wantAtlasStory(6, 3)
	h.wantCleanHome(keys)
	h.wantText(h.ok("kanban", "list"), "Write the notes")
	theirs := h.examine().Skills
	bundled := slices.IndexFunc(theirs, func(k checkup.SkillUse) bool { return k.Owner == "bundled" })
	if t.Logf("Hermes had %d skills", len(theirs)); bundled < 0 || h.standingOf(theirs[bundled].Name).Owner != "bundled" {
		t.Errorf("no bundled skill arrived as such, of %v", theirs)
	}
}
