package app

import "github.com/assay-agent/assay/internal/tool"

// webTools are the tools that reach the web, the browser and pictures.
func (s *Session) webTools() []*tool.Tool { return nil }
