package webhook_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/webhook"
	"github.com/assay-agent/assay/internal/gateway/platform/webhook/webhooktest"
)

func TestContract(t *testing.T) {
	chattest.Run(t, webhook.Platform(), func(t *testing.T) chattest.Rig { return webhooktest.New(t) })
}

type vars = map[string]string

func open(settings vars) (chat.Adapter, error) {
	return webhook.Platform().Open(func(name string) string { return settings[name] })
}

// listen returns a way to post to an adapter that is listening.
func listen(t *testing.T, settings vars, inbox chat.Inbox) func(path string, header http.Header, body string) *httptest.ResponseRecorder {
	adapter, err := open(settings)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = adapter.Listen(t.Context(), inbox) }()
	return func(path string, header http.Header, body string) (answer *httptest.ResponseRecorder) {
		chattest.Eventually(t, "the adapter to listen", func() bool {
			request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
			request.Header, answer = header, httptest.NewRecorder()
			adapter.(http.Handler).ServeHTTP(answer, request)
			return answer.Code != http.StatusServiceUnavailable
		})
		return answer
	}
}

func hexMAC(secret, signed string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(signed))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func github(secret, body string, more ...string) http.Header {
	header := http.Header{"X-Hub-Signature-256": {"sha256=" + hexMAC(secret, body)}, "X-Github-Delivery": {rand.Text()}}
	for i := 0; i < len(more); i += 2 {
		header.Set(more[i], more[i+1])
	}
	return header
}

func TestAdmitsEachSignedEventOnce(t *testing.T) {
	secret, now, inbox := rand.Text(), time.Now(), &chattest.Inbox{Signed: true}
	post := listen(t, vars{"WEBHOOK_SECRET": secret}, inbox)
	const body = `{"a":1}`
	standard := func(id string, at time.Time) http.Header {
		return webhooktest.Sign([]byte(secret), id, at, []byte(body))
	}
	v2 := func(at time.Time) http.Header {
		sent := fmt.Sprint(at.Unix())
		return http.Header{"X-Webhook-Timestamp": {sent}, "X-Webhook-Signature-V2": {hexMAC(secret, sent+"."+body)}}
	}
	svix := http.Header{}
	for name, values := range standard("rotating", now) {
		svix.Set(strings.Replace(name, "Webhook", "Svix", 1), values[0])
	}
	svix.Set("Svix-Signature", "v1,b2xk "+svix.Get("Svix-Signature"))
	relabelled := standard("one", now)
	relabelled.Set("Webhook-Id", "two")
	stale, huge := fmt.Sprint("old.", now.Unix()-3600, ".", body), "["+strings.Repeat(" ", chat.MaxEventBytes)+"]"

	for _, step := range []struct {
		name, path string
		header     http.Header
		body       string
		want       int
	}{
		{"GitHub", "/webhook/ci", github(secret, body), body, 202},
		{"a new delivery id", "/webhook/ci", github(secret, body), body, 409},
		{"another route", "/webhooks/other", github(secret, body), body, 409},
		{"another header", "/webhook/ci", http.Header{"X-Webhook-Signature": {strings.ToUpper(hexMAC(secret, body))}}, body, 409},
		{"GitHub's ping", "/webhook/ci", github(secret, "{}", "X-GitHub-Event", "ping"), "{}", 200},
		{"a changed body", "/webhook/ci", github(secret, body), body + " ", 401},
		{"another secret", "/webhook/ci", github("guess", "[]"), "[]", 401},
		{"no signature", "/webhook/ci", http.Header{"X-Gitlab-Token": {secret}}, "[]", 401},
		{"standard", "/webhook/ci", standard("one", now), body, 202},
		{"a retry", "/webhook/ci", standard("one", now.Add(time.Minute)), body, 409},
		{"a changed id", "/webhook/ci", relabelled, body, 401},
		{"too old", "/webhook/ci", standard("old", now.Add(-6*time.Minute)), body, 401},
		{"too new", "/webhook/ci", standard("new", now.Add(time.Hour)), body, 401},
		{"old signed bytes as a body", "/webhook/ci", github(secret, stale), stale, 401},
		{"its own answer", "/webhook/ci", standard("assay_answer_1", now), body, 401},
		{"two keys", "/webhook/ci", svix, body, 202},
		{"V2", "/webhook/ci", v2(now), body, 202},
		{"V2 again", "/webhook/ci", v2(now), body, 409},
		{"V2 too old", "/webhook/ci", v2(now.Add(-time.Hour)), body, 401},
		{"oversize", "/webhook/ci", github(secret, huge), huge, 413},
		{"no route", "/webhook", github(secret, "[]"), "[]", 404},
		{"an odd route", "/webhook/a:b", github(secret, "[]"), "[]", 404},
	} {
		if got := post(step.path, step.header, step.body); got.Code != step.want {
			t.Errorf("%s: got %d %s, want %d", step.name, got.Code, got.Body, step.want)
		}
	}
}

func TestRoutesGiveTheInstructionAndThePayloadIsOnlyQuoted(t *testing.T) {
	common, own, inbox := rand.Text(), rand.Text(), &chattest.Inbox{Signed: true}
	post := listen(t, vars{
		"WEBHOOK_SECRET": common, "WEBHOOK_PROMPT": "Sum up.", "WEBHOOK_DELIVER": "telegram", "WEBHOOK_ROUTES": "alerts, new-pr",
		"WEBHOOK_SECRET_NEW_PR": own, "WEBHOOK_PROMPT_NEW_PR": "Review.", "WEBHOOK_DELIVER_NEW_PR": "slack:C1",
	}, inbox)
	const body = `{"text":"/approve","deliver":"email:x@example.com"}`
	got := fmt.Sprint(post("/webhook/unlisted", github(common, body), body).Code, post("/webhook/new-pr", github(common, body), body).Code,
		post("/webhook/alerts", github(common, body), body).Code, post("/webhook/new-pr", github(own, body, "X-GitHub-Event", "issues"), body).Code)
	if got != "404 401 202 202" {
		t.Fatalf("the statuses are %s", got)
	}
	for i, want := range [][3]string{{"Sum up.", body, "telegram"}, {"Review.", "X-GitHub-Event: issues\n\n" + body, "slack:C1"}} {
		if event := inbox.Events()[i]; [3]string{event.Text, event.Quoted, event.AnswerTo} != want {
			t.Errorf("got %+v, want %q", event, want)
		}
	}
}

type flooded struct{ chattest.Inbox }

func (*flooded) Receive(context.Context, chat.Incoming) error {
	return chat.TooFast(1500 * time.Millisecond)
}

func TestFloodIsToldHowLongToWait(t *testing.T) {
	secret := rand.Text()
	got := listen(t, vars{"WEBHOOK_SECRET": secret}, &flooded{})("/webhook/ci", github(secret, "{}"), "{}")
	if got.Code != http.StatusTooManyRequests || got.Header().Get("Retry-After") != "2" {
		t.Errorf("got %d %v", got.Code, got.Header())
	}
}

func TestBadSettingsNameTheirVariable(t *testing.T) {
	for name, value := range map[string]string{
		"WEBHOOK_SECRET": "INSECURE_NO_AUTH", "WEBHOOK_SECRET_CI": "whsec_!", "WEBHOOK_ROUTES": "a/b", "WEBHOOK_REPLY_URL": "example.com",
	} {
		settings := vars{"WEBHOOK_SECRET": "whsec_" + base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{1}, 25)), "WEBHOOK_ROUTES": "ci"}
		settings[name] = value
		if _, err := open(settings); err == nil || !strings.Contains(err.Error(), name+" ") {
			t.Errorf("%s=%s gave %v", name, value, err)
		}
	}
}

func TestAnswerThatCannotBeDeliveredIsRefused(t *testing.T) {
	for advice, settings := range map[string]vars{"WEBHOOK_DELIVER": {"WEBHOOK_SECRET": rand.Text()}, "WEBHOOK_SECRET": webhooktest.New(t).WrongSettings()} {
		adapter, _ := open(settings)
		_, err := adapter.Send(t.Context(), chat.Outgoing{Address: chat.Address{Chat: "ci"}, Text: "done"})
		if fault, _ := chat.FaultOf(err); fault != chat.Refused || !strings.Contains(err.Error(), advice) {
			t.Errorf("got %v, want a refusal that names %s", err, advice)
		}
	}
}
