// Package platform lists the chat platforms, and opens those that are set up. Each has a folder below it.
package platform

import (
	"github.com/assay-agent/assay/internal/gateway/chat"
)

// All lists the platforms.
func All() []chat.Platform {
	return []chat.Platform{}
}
