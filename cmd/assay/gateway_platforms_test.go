package main

import (
	"bytes"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway"
	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform"
	"github.com/assay-agent/assay/internal/gateway/platform/discord/discordtest"
	"github.com/assay-agent/assay/internal/gateway/platform/email/emailtest"
	"github.com/assay-agent/assay/internal/gateway/platform/feishu/feishutest"
	"github.com/assay-agent/assay/internal/gateway/platform/irc/irctest"
	"github.com/assay-agent/assay/internal/gateway/platform/matrix/matrixtest"
	"github.com/assay-agent/assay/internal/gateway/platform/mattermost/mattermosttest"
	"github.com/assay-agent/assay/internal/gateway/platform/signal/signaltest"
	"github.com/assay-agent/assay/internal/gateway/platform/slack/slacktest"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram/telegramtest"
	"github.com/assay-agent/assay/internal/gateway/platform/webhook/webhooktest"
	"github.com/assay-agent/assay/internal/gateway/platform/whatsapp/whatsapptest"
)

// webhooks is where the running gateway receives them.
func (s *station) webhooks() string {
	address := regexp.MustCompile(`received at (http://[\d.:]+\d)`)
	s.until("it serves webhooks", func() bool { return address.MatchString(s.log()) })
	return address.FindStringSubmatch(s.log())[1]
}

func TestGatewayOnEveryPlatform(t *testing.T) {
	t.Parallel()
	rigs := map[string]func(*testing.T) chattest.Rig{
		"telegram":   func(t *testing.T) chattest.Rig { return telegramtest.New(t).Hooked() },
		"discord":    func(t *testing.T) chattest.Rig { return discordtest.New(t) },
		"slack":      func(t *testing.T) chattest.Rig { return slacktest.New(t) },
		"whatsapp":   func(t *testing.T) chattest.Rig { return whatsapptest.New(t) },
		"signal":     func(t *testing.T) chattest.Rig { return signaltest.New(t) },
		"matrix":     func(t *testing.T) chattest.Rig { return matrixtest.New(t) },
		"mattermost": func(t *testing.T) chattest.Rig { return mattermosttest.New(t) },
		"feishu":     func(t *testing.T) chattest.Rig { return feishutest.New(t) },
		"email":      func(t *testing.T) chattest.Rig { return emailtest.New(t) },
		"irc":        func(t *testing.T) chattest.Rig { return irctest.New(t) },
	}
	for _, name := range slices.DeleteFunc(platform.Names(), func(name string) bool { return name == "webhook" }) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := rigs[name](t)
			s := newStation(t, rig, nil)
			s.start()
			if hook, ok := rig.(chattest.Webhook); ok {
				hook.ServedAt(s.webhooks() + "/" + name)
			}
			s.until("it connects", func() bool { return strings.Contains(s.log(), "is connected") })
			if joiner, ok := rig.(interface{ Joined() bool }); ok {
				s.until("it knows its channels", joiner.Joined)
			}
			v := s.owner(name, chattest.Private)
			v.asks("run: mkdir data && echo $((6 * 7)) > data/answer && cat data/answer", "saw 42")

			prompt := v.asks("run: rm -rf data && echo re''moved", "needs approval")
			if presser, ok := rig.(chattest.Presser); ok && len(prompt.Buttons) > 0 {
				s.must(presser.Press(v.Room, prompt.ID, "Allow once"))
			} else {
				v.read--
				v.says(regexp.MustCompile(`/approve once \w+`).FindString(v.sees("/approve once").Text))
			}
			v.sees("saw removed")
			if shown := v.asks("say: Hello @everyone, @room and <!channel>", "Hello"); shown.Pinged {
				t.Errorf("it pinged: %s", shown.Text)
			}
			if name == "slack" {
				v.asks("!help", "type !new")
			}
			if status := s.status(); !status.Sound() || len(status.Platforms) != 1 || status.Platforms[0].LastHeard == nil {
				t.Errorf("%+v", status)
			}
		})
	}
}

func TestGatewayGoesOnBesideAWrongTokenAndRefusesBadWebhooks(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v, secret := s.visitor(chattest.Private), "correct horse "+t.Name()
	maps.Copy(s.variables, discordtest.New(t).WrongSettings())
	maps.Copy(s.variables, map[string]string{"WEBHOOK_SECRET": secret, "WEBHOOK_DELIVER": "telegram:" + v.Address.Chat, "WEBHOOK_PROMPT": "/new is no command here"})
	s.configure("gateway.messages_per_minute", "2")
	s.start()
	s.until("it says which token is wrong", func() bool { return regexp.MustCompile(`Discord is off: .*DISCORD_BOT_TOKEN`).MatchString(s.log()) })

	post := func(id, key string, body []byte) (status int) {
		s.until("the webhook is open", func() bool {
			request, err := http.NewRequest(http.MethodPost, s.webhooks()+"/webhooks/ci", bytes.NewReader(body))
			s.must(err)
			request.Header = webhooktest.Sign([]byte(key), id, time.Now(), body)
			request.Header.Set("Expect", "100-continue")
			response, err := http.DefaultClient.Do(request)
			s.must(err)
			defer response.Body.Close()
			status = response.StatusCode
			return status != http.StatusServiceUnavailable
		})
		return status
	}
	body := []byte(`{"build":"red"}`)
	got := []int{post("a", "forged", body), post("b", secret, make([]byte, chat.MaxEventBytes+1)), post("c", secret, body), post("c", secret, body), post("d", secret, body), post("e", secret, body)}
	if want := []int{401, 413, 202, 409, 202, 429}; !slices.Equal(got, want) {
		t.Errorf("forged, oversize, sound, replayed, sound and one too many gave %v", got)
	}
	v.sees(`saw /new is no command here.*"build":"red"`)
	if v.sees("build"); slices.Contains(s.asked().Tools, "terminal") || len(s.asked().Messages) != 1 {
		t.Errorf("the second event had the tools %v, and %d messages", s.asked().Tools, len(s.asked().Messages))
	}

	server.SetDown(true)
	var status gateway.Status
	s.until("the status shows the outage", func() bool { status = s.status(); return status.Platforms[0].State == "retrying" })
	if down := time.Now(); status.Sound() || status.Platforms[1].State != "failed" || status.Platforms[1].LastHeard != nil || status.Platforms[0].LastHeard.After(down) {
		t.Errorf("%+v", status)
	}
	server.SetDown(false)
	s.until("it is back", func() bool { return s.status().Platforms[0].State == "connected" })
	for _, value := range s.variables {
		if len(value) > 40 && strings.Contains(s.log(), value) {
			t.Errorf("the log holds a token:\n%s", s.log())
		}
	}
}

func TestGatewayRunsJobsAndBoardTasks(t *testing.T) {
	t.Parallel()
	s, _ := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	s.start()
	at := time.Now().Add(8 * time.Second).Format(time.RFC3339)
	s.ok("cron", "create", "--deliver", "telegram:"+v.Address.Chat, at, "say: The kettle is on.")
	v.sees("The kettle is on")
	v.says(`call: kanban_create {"title":"sweep","body":"say: Swept.","assignee":"default"}`)
	s.until("the task reports to the chat", func() bool { return regexp.MustCompile(`(?s)sweep.*Swept`).MatchString(v.transcript()) })
}

func TestGatewayServiceFile(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", nil)
	m.home += `/a "home" with 100% $pace`
	const path = "PATH=/nix/store/0c0z3f1h2k9xq7w5v4b8n6m1l3j2d4s5-coreutils/bin"
	install := m.command("gateway", "install", "--print")
	install.Env = append(install.Env, path, "HTTPS_PROXY=http://ann:sesame@proxy.example")
	// Go's runtime exits with 2 when it crashes, so no status may be kept from a restart.
	if unit := capture(install).stdout; !strings.Contains(unit, path[5:]) || strings.Contains(unit, "sesame") || strings.Contains(unit, "RestartPrevent") {
		t.Errorf("the file is:\n%s", unit)
	}
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip("needs systemd-analyze")
	}
	unit := m.project + "/assay-gateway.service"
	m.write(unit, m.ok("gateway", "install", "--print"))
	verify := exec.Command(analyze, "verify", "--man=no", unit)
	verify.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL=debug")
	out := capture(verify)
	if out.code != 0 || !strings.Contains(out.stdout, "Environment: ASSAY_HOME="+m.home+"\n") || !strings.Contains(out.stdout, binary+" --profile default gateway run") {
		t.Errorf("systemd read:\n%s\n%s", out.stdout, out.stderr[max(len(out.stderr)-1000, 0):])
	}
}
