// Package matrix is the adapter for Matrix, in rooms without end-to-end encryption.
package matrix

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	callTimeout   = 30 * time.Second
	uploadTimeout = 3 * time.Minute
)

// Platform describes Matrix.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "matrix",
		Title: "Matrix",
		Guide: "Register an account for the bot, and give its access token or its user id and password. Then invite it to a room that is not encrypted.",
		Slash: "If your app keeps / for itself, type //new.",
		Settings: []chat.Setting{
			{Name: "MATRIX_HOMESERVER", Help: "the address of the homeserver's API, such as https://matrix.example.org", Required: true},
			{Name: "MATRIX_ACCESS_TOKEN", Help: "the bot's access token; leave it empty to log in with a password", Secret: true},
			{Name: "MATRIX_USER_ID", Help: "without a token: the bot's id, such as @assay:example.org"},
			{Name: "MATRIX_PASSWORD", Help: "without a token: the bot's password", Secret: true},
			{Name: "MATRIX_DEVICE_ID", Help: "the device that a password logs in as; ASSAY if empty", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	base, token string
	login       mautrix.ReqLogin

	mu     sync.Mutex
	client *mautrix.Client // nil until the server has said who the bot is
}

func open(get func(string) string) (chat.Adapter, error) {
	base, err := rest.BaseURL("MATRIX_HOMESERVER", get("MATRIX_HOMESERVER"))
	if err != nil {
		return nil, err
	}
	a := &adapter{base: base, token: get("MATRIX_ACCESS_TOKEN"), login: mautrix.ReqLogin{
		Type:       mautrix.AuthTypePassword,
		Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: get("MATRIX_USER_ID")},
		Password:   get("MATRIX_PASSWORD"),
		// The server drops a repeated transaction only if it comes from the same device.
		DeviceID:                 id.DeviceID(cmp.Or(get("MATRIX_DEVICE_ID"), "ASSAY")),
		InitialDeviceDisplayName: "Assay",
		StoreCredentials:         true,
	}}
	if a.token == "" && (a.login.Identifier.User == "" || a.login.Password == "") {
		return nil, errors.New("set MATRIX_ACCESS_TOKEN, or both MATRIX_USER_ID and MATRIX_PASSWORD")
	}
	return a, nil
}

func (a *adapter) Traits() chat.Traits {
	// Each edit is an event, and Synapse lets through ten at once, then one in five seconds.
	return chat.Traits{Fits: fits, Gap: 2 * time.Second, GroupGap: 2 * time.Second, Files: true}
}

// call runs requests as the bot, for at most some time, and translates their error.
func (a *adapter) call(ctx context.Context, limit time.Duration, requests func(context.Context, *mautrix.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	client, err := a.connect(ctx)
	if err != nil {
		return a.api("").Scrub(err)
	}
	err = requests(ctx, client)
	if a.token == "" && errors.Is(err, mautrix.MUnknownToken) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.client = nil
		return errors.New("the bot was logged out, and will log in again")
	}
	return a.api(client.AccessToken).Scrub(translate(err))
}

func (a *adapter) connect(ctx context.Context) (*mautrix.Client, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.client != nil {
		return a.client, nil
	}
	server, err := mautrix.ParseAndNormalizeBaseURL(a.base)
	if err != nil {
		return nil, err
	}
	// As a literal it has no syncer to link, no log and no retries.
	client := &mautrix.Client{HomeserverURL: server, AccessToken: a.token, UserAgent: "assay", Client: rest.HTTP(), ResponseSizeLimit: chat.MaxEventBytes}
	if a.token == "" {
		_, err = client.Login(ctx, &a.login)
	} else {
		var self *mautrix.RespWhoami
		if self, err = client.Whoami(ctx); err == nil && self != nil {
			client.UserID = self.UserID
		}
	}
	err = translate(err)
	if fault, _ := chat.FaultOf(err); fault == chat.Refused {
		return nil, &chat.Error{Fault: chat.Denied, Err: err}
	}
	if err == nil {
		a.client = client
	}
	return client, err
}

// api serves for downloads, which may be redirected, and to keep secrets out of errors.
func (a *adapter) api(token string) *rest.Client {
	advice := "check MATRIX_HOMESERVER and MATRIX_ACCESS_TOKEN"
	if a.token == "" {
		advice = "check MATRIX_HOMESERVER, MATRIX_USER_ID and MATRIX_PASSWORD"
	}
	return &rest.Client{Base: a.base, Header: rest.Bearer(token), Secrets: []string{token, a.token, a.login.Password}, Advice: advice}
}

func translate(err error) error {
	failed, ok := errors.AsType[mautrix.HTTPError](err)
	if !ok || failed.Response == nil || failed.Response.StatusCode/100 == 2 {
		return err
	}
	failure := rest.Failure{Status: failed.Response.StatusCode, Header: failed.Response.Header}
	if failed.RespError == nil {
		return failure.Err(http.StatusText(failure.Status))
	}
	known := failure.Err(failed.RespError.ErrCode + ": " + failed.RespError.Err)
	// Servers older than version 1.10 of the API send no Retry-After.
	if ms, ok := failed.RespError.ExtraData["retry_after_ms"].(float64); ok {
		known.Wait = max(known.Wait, time.Duration(ms)*time.Millisecond)
	}
	return known
}
