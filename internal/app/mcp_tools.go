package app

import "github.com/assay-agent/assay/internal/tool"

// serverTools are the tools of the MCP servers.
func (s *Session) serverTools() []*tool.Tool { return nil }
