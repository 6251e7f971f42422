package agent_test

import (
	"context"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

type brokenBriefer struct{}

func (brokenBriefer) Brief(context.Context, *agent.Turn) (string, error) { panic("no luck") }

func TestAFaultEndsOnlyItsTurn(t *testing.T) {
	r := newRig(t, scripted.New())
	r.Briefers = []agent.Briefer{brokenBriefer{}}
	if end := r.send(t.Context(), "hello").End; end.Status != journal.StatusError || !strings.Contains(end.Error, "no luck") {
		t.Errorf("%+v", end)
	}
}
