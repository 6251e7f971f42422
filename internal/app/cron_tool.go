package app

import "github.com/assay-agent/assay/internal/tool"

// jobTools are the tools with which the agent reaches the schedule.
func (s *Session) jobTools() []*tool.Tool { return nil }
