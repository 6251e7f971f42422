package app

import "github.com/assay-agent/assay/internal/tool"

// codeTools are the tools that run a script of the model's.
func (s *Session) codeTools() []*tool.Tool { return nil }
