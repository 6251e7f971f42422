package app

import (
	"context"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
)

// role tells an agent what part it plays: with its request, and again after each compaction.
type role struct{ said string }

func (r *role) Brief(context.Context, *agent.Turn) (string, error) { return r.said, nil }
func (*role) Apply(journal.Entry)                                  {}
func (*role) Reset()                                               {}
func (r *role) Standing() string                                   { return r.said }
