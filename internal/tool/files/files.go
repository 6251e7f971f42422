// Package files provides the tools that read, change and search files.
package files

import (
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

// Tools returns the file tools.
func Tools(*sandbox.Helper) []*tool.Tool { return nil }
