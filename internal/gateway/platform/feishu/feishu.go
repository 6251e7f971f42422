// Package feishu is the adapter for Feishu and Lark. It hears on their long connection, and sends by HTTP.
package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// tokenMargin is how long before its end a token is replaced.
const tokenMargin = 5 * time.Minute

// Platform describes Feishu.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "feishu",
		Title: "Feishu / Lark",
		Guide: "Create a custom app with a bot at open.feishu.cn or open.larksuite.com. Have it receive im.message.receive_v1 and card.action.trigger by long connection.",
		Settings: []chat.Setting{
			{Name: "FEISHU_APP_ID", Help: "the app's id, which starts with cli_", Required: true},
			{Name: "FEISHU_APP_SECRET", Help: "the app's secret", Required: true, Secret: true},
			{Name: "FEISHU_DOMAIN", Help: "feishu, the default, or lark"},
			{Name: "FEISHU_API_URL", Help: "the API's address, in place of FEISHU_DOMAIN", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	api        *rest.Client // with no token
	id, secret string
	session    atomic.Pointer[session]
}

// session is a client with a token, which lasts two hours.
type session struct {
	*rest.Client
	until time.Time
}

func open(get func(string) string) (chat.Adapter, error) {
	domains := map[string]string{"feishu": "https://open.feishu.cn", "lark": "https://open.larksuite.com"}
	domain, known := domains[strings.ToLower(cmp.Or(get("FEISHU_DOMAIN"), "feishu"))]
	if !known {
		return nil, errors.New("FEISHU_DOMAIN must be feishu or lark")
	}
	base, err := rest.BaseURL("FEISHU_API_URL", cmp.Or(get("FEISHU_API_URL"), domain))
	if err != nil {
		return nil, err
	}
	a := &adapter{id: get("FEISHU_APP_ID"), secret: get("FEISHU_APP_SECRET")}
	a.api = &rest.Client{Base: base, Secrets: []string{a.secret}, Explain: a.explain, Advice: "check FEISHU_APP_ID, FEISHU_APP_SECRET and FEISHU_DOMAIN"}
	return a, nil
}

func (a *adapter) Traits() chat.Traits {
	return chat.Traits{Fits: fits, Gap: 250 * time.Millisecond, GroupGap: 500 * time.Millisecond, Buttons: true, Files: true}
}

// outcome starts every answer. A failure may come with any status, 200 too.
type outcome struct {
	Code int
	Msg  string
}

func (a *adapter) explain(failure rest.Failure) error {
	var got outcome
	_ = json.Unmarshal(failure.Body, &got) // a proxy's answer has no code
	err := failure.Err("code " + strconv.Itoa(got.Code) + ": " + cmp.Or(got.Msg, string(failure.Body)))
	among := func(codes ...int) bool { return slices.Contains(codes, got.Code) }
	switch {
	case among(99991400, 230020), err.Fault == chat.Limited:
		seconds, _ := strconv.Atoi(failure.Header.Get("X-Ogw-Ratelimit-Reset"))
		err.Fault, err.Wait = chat.Limited, max(err.Wait, time.Duration(seconds)*time.Second, time.Second)
	case among(99991663, 99991664, 99991671): // the token has ended early
		a.session.Store(nil)
		err.Fault = chat.Passing
	case among(1, 1000040343, 230049): // busy, or the same message is still being sent
		err.Fault = chat.Passing
	case among(230006): // the app has no bot
		err.Fault = chat.Denied
	}
	return err
}

// do makes a call, and decodes the whole of its answer into answer unless that is nil.
func (a *adapter) do(ctx context.Context, client *rest.Client, request rest.Request, answer any) error {
	var body json.RawMessage
	if err := client.Do(ctx, request, &body); err != nil {
		return err
	}
	var got outcome
	if err := json.Unmarshal(body, &got); err != nil || got.Code != 0 {
		return client.Scrub(a.explain(rest.Failure{Status: http.StatusBadRequest, Body: body}))
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(body, answer)
}

// call is do with a token.
func (a *adapter) call(ctx context.Context, request rest.Request, answer any) error {
	client, err := a.signIn(ctx)
	if err != nil {
		return err
	}
	return a.do(ctx, client, request, answer)
}

// signIn may run twice at once, which is harmless: the server gives both the same token.
func (a *adapter) signIn(ctx context.Context) (*rest.Client, error) {
	if s := a.session.Load(); s != nil && time.Now().Before(s.until) {
		return s.Client, nil
	}
	var got struct {
		Token  string `json:"tenant_access_token"`
		Expire int
	}
	request := rest.Request{Path: "/open-apis/auth/v3/tenant_access_token/internal", JSON: map[string]string{"app_id": a.id, "app_secret": a.secret}}
	if err := a.do(ctx, a.api, request, &got); err != nil {
		return nil, a.api.Misconfigured(err)
	}
	client := *a.api
	client.Header, client.Secrets = rest.Bearer(got.Token), []string{a.secret, got.Token}
	// Round drops the monotonic reading, which stands still while the machine sleeps.
	a.session.Store(&session{&client, time.Now().Round(0).Add(time.Duration(got.Expire)*time.Second - tokenMargin)})
	return &client, nil
}

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	client, err := a.signIn(ctx)
	if err != nil {
		return nil, err
	}
	return client.Open(ctx, rest.Request{Path: messagesPath + "/" + file.Ref})
}
