// Package whatsapp is the adapter for Meta's WhatsApp Cloud API.
package whatsapp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	maxText   = 4096
	mediaHost = "lookaside.fbsbx.com"
)

// Platform describes WhatsApp.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "whatsapp",
		Title: "WhatsApp",
		Guide: "Create an app with WhatsApp at developers.facebook.com. Point its webhook at /whatsapp on this gateway, over HTTPS, and subscribe it to messages.",
		Settings: []chat.Setting{
			{Name: "WHATSAPP_CLOUD_PHONE_NUMBER_ID", Help: "the id of the business's number, from API Setup; not the number itself", Required: true},
			{Name: "WHATSAPP_CLOUD_ACCESS_TOKEN", Help: "a system user's permanent token", Required: true, Secret: true},
			{Name: "WHATSAPP_CLOUD_APP_SECRET", Help: "the app's secret, from its basic settings", Required: true, Secret: true},
			{Name: "WHATSAPP_CLOUD_VERIFY_TOKEN", Help: "any words, which you also enter in the webhook's settings", Required: true, Secret: true},
			{Name: "WHATSAPP_CLOUD_API_VERSION", Help: "the Graph API's version, v24.0 by default", Advanced: true},
			{Name: "WHATSAPP_API_URL", Help: "the Graph API's address", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	api         *rest.Client
	number      string // its id
	appSecret   []byte
	verifyToken string
	door        rest.Door
}

func open(get func(string) string) (chat.Adapter, error) {
	base, err := rest.BaseURL("WHATSAPP_API_URL", cmp.Or(get("WHATSAPP_API_URL"), "https://graph.facebook.com"))
	if err != nil {
		return nil, err
	}
	number, token := get("WHATSAPP_CLOUD_PHONE_NUMBER_ID"), get("WHATSAPP_CLOUD_ACCESS_TOKEN")
	if !digits(number) {
		return nil, errors.New("WHATSAPP_CLOUD_PHONE_NUMBER_ID must be the digits that API Setup shows as the phone number's id")
	}
	return &adapter{
		number: number, appSecret: []byte(get("WHATSAPP_CLOUD_APP_SECRET")), verifyToken: get("WHATSAPP_CLOUD_VERIFY_TOKEN"),
		api: &rest.Client{
			Base:   base + "/" + url.PathEscape(cmp.Or(get("WHATSAPP_CLOUD_API_VERSION"), "v24.0")),
			Header: rest.Bearer(token), Secrets: []string{token}, Explain: explain,
			Advice: "check WHATSAPP_CLOUD_ACCESS_TOKEN and WHATSAPP_CLOUD_PHONE_NUMBER_ID",
		},
	}, nil
}

func digits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func (a *adapter) Traits() chat.Traits {
	return chat.Traits{
		Fits: func(markdown string) bool { return markup.Units(markup.WhatsApp(markdown)) <= maxText },
		Gap:  250 * time.Millisecond, Buttons: true, Files: true,
	}
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	defer a.door.Open(inbox)()
	if err := a.api.Get(ctx, "/"+a.number+"?fields=id", nil); err != nil {
		return a.api.Misconfigured(err)
	}
	inbox.Heard()
	<-ctx.Done()
	return ctx.Err()
}

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	var media struct{ URL string }
	if err := a.api.Get(ctx, "/"+url.PathEscape(file.Ref), &media); err != nil {
		return nil, err
	}
	if !a.api.Owns(media.URL) && !strings.HasPrefix(media.URL, "https://"+mediaHost+"/") {
		return nil, chat.Errorf(chat.Refused, "the file is not on %s, and the token goes to no other server", mediaHost)
	}
	return a.api.Open(ctx, rest.Request{URL: media.URL, Header: a.api.Header})
}

// graphError comes in the answer to a call, or later in a status.
type graphError struct {
	Code    int
	Title   string
	Message string
	Data    struct{ Details string } `json:"error_data"`
}

func explain(failure rest.Failure) error {
	var answer struct{ Error *graphError }
	if json.Unmarshal(failure.Body, &answer) != nil || answer.Error == nil {
		return failure.Err(string(failure.Body))
	}
	return answer.Error.judge(failure.Err(""))
}

// judge goes by the code, since Meta answers nearly everything with 400.
func (e graphError) judge(byStatus *chat.Error) error {
	err := chat.Errorf(byStatus.Fault, "error %d: %s", e.Code, strings.TrimSpace(cmp.Or(e.Message, e.Title)+" "+e.Data.Details))
	err.Wait = byStatus.Wait
	among := func(codes ...int) bool { return slices.Contains(codes, e.Code) }
	switch {
	case among(131047): // over 24 hours since the user last wrote
		err.Fault = chat.Closed
	case among(130429, 131056): // the number's rate, and that to one user
		err.Fault, err.Wait = chat.Limited, max(err.Wait, 6*time.Second)
	case among(4, 80007): // counted by the hour
		err.Fault, err.Wait = chat.Limited, max(err.Wait, time.Minute)
	case among(3, 10, 190, 131005, 131031, 133010), e.Code/100 == 2:
		err.Fault = chat.Denied
	case among(1, 2, 131000, 131016, 131057, 133004):
		err.Fault = chat.Passing
	}
	return err
}
