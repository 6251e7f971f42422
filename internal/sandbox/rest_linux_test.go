package sandbox

import (
	"strings"
	"testing"
)

func helperInNamespaces(t *testing.T) *Helper {
	s := newScene(t, "work", "assay")
	h := New(Options{Dir: s.work, Env: s.env, Confine: &s.policy})
	t.Cleanup(func() { h.Close() })
	enforcement, err := h.Enforcement(t.Context())
	must(t, err)
	need(t, strings.HasPrefix(enforcement.Mechanism, "namespaces"), "user namespaces")
	return h
}

func TestARestedHelperComesBackAsItWas(t *testing.T) {
	h := helperInNamespaces(t)
	_, err := h.Run(t.Context(), Command{Line: "mkdir sub && cd sub && export KEPT=yes"})
	must(t, err)
	if !h.Rest(t.Context()) || h.link.cmd.ProcessState == nil {
		t.Fatal("an empty helper still runs")
	}
	outcome, err := h.Run(t.Context(), Command{Line: `echo "${PWD##*/} $KEPT"; cat "$A/vault/key"`})
	if err != nil || !strings.Contains(outcome.Output, "sub yes") || strings.Contains(outcome.Output, canary) {
		t.Errorf("got %q, %v", outcome.Output, err)
	}
	if !h.Rest(t.Context()) || len(h.Close()) > 0 {
		t.Error("the second helper did not rest, or was said to have stopped something")
	}
}

func TestAHelperThatHoldsSomethingDoesNotRest(t *testing.T) {
	for held, line := range map[string]string{
		"a process left running": "sleep 600 >/dev/null 2>&1 &",
		"shared memory":          "touch /dev/shm/kept",
		"saved output":           "seq 100000",
		"unread output":          "",
	} {
		t.Run(held, func(t *testing.T) {
			h := helperInNamespaces(t)
			if line != "" {
				_, err := h.Run(t.Context(), Command{Line: line})
				must(t, err)
			} else {
				process, err := h.Start(t.Context(), Command{Line: "echo done"})
				for err == nil && process.Running {
					process, err = h.Watch(t.Context(), Watch{ID: process.ID, Wait: patience})
				}
				must(t, err)
			}
			if h.Rest(t.Context()) || h.link.dead() {
				t.Error("it was ended")
			}
		})
	}
}
