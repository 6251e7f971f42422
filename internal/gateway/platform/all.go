// Package platform lists the chat platforms, and opens those that are set up. Each has a folder below it.
package platform

import (
	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/platform/discord"
	"github.com/assay-agent/assay/internal/gateway/platform/email"
	"github.com/assay-agent/assay/internal/gateway/platform/feishu"
	"github.com/assay-agent/assay/internal/gateway/platform/irc"
	"github.com/assay-agent/assay/internal/gateway/platform/matrix"
	"github.com/assay-agent/assay/internal/gateway/platform/mattermost"
	"github.com/assay-agent/assay/internal/gateway/platform/signal"
	"github.com/assay-agent/assay/internal/gateway/platform/slack"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram"
	"github.com/assay-agent/assay/internal/gateway/platform/webhook"
	"github.com/assay-agent/assay/internal/gateway/platform/whatsapp"
)

// All lists the platforms.
func All() []chat.Platform {
	return []chat.Platform{
		telegram.Platform(),
		discord.Platform(),
		slack.Platform(),
		whatsapp.Platform(),
		signal.Platform(),
		matrix.Platform(),
		mattermost.Platform(),
		feishu.Platform(),
		email.Platform(),
		irc.Platform(),
		webhook.Platform(),
	}
}
