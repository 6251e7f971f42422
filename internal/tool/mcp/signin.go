package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/assay-agent/assay/internal/text"
)

const signInTimeout = 10 * time.Minute

// SignIn is one pass through OAuth's authorization code flow.
type SignIn struct {
	ClientID, ClientSecret string   // for a server that registers no clients
	Scopes                 []string // by default those that the server asks for
	Port                   int      // of the redirect; 0 for any

	Show  func(address string)                  // for the user to open
	Paste func(context.Context) (string, error) // reads where the browser ended up, if that is on another machine
	Warn  func(string)
}

// Run signs in to a server, and keeps the result in its Login.
func (in SignIn) Run(ctx context.Context, server Server) error {
	_, fill, err := server.secrets(ctx)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(in.Port))
	if err != nil {
		return err
	}
	defer listener.Close()

	got := terms{URL: server.Login.URL}
	config := in.config("http://" + listener.Addr().String() + "/callback")
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		address, err := url.Parse(args.URL)
		if err != nil {
			return nil, err
		}
		got.Resource = address.Query().Get("resource")
		in.Show(args.URL)
		return in.await(ctx, listener, address.Query().Get("state"))
	}
	config.NewTokenSource = func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		got.TokenURL, got.AuthStyle, got.ClientID, got.clientSecret = client.Endpoint.TokenURL, client.Endpoint.AuthStyle, client.ClientID, client.ClientSecret
		got.access, got.refresh, got.Expiry = token.AccessToken, token.RefreshToken, token.Expiry
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	// The refusal of any request says where to sign in.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fill(server.URL)[0], strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := config.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := handler.Authorize(ctx, request, response); err != nil {
		return err
	} else if got.access == "" {
		return fmt.Errorf("it answers %s, and offers no way to sign in", response.Status)
	}
	if err := server.Login.Remove(); err != nil {
		return err
	}
	return server.Login.save(got)
}

func (in SignIn) config(redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirect, Client: oauthClient(), RequestRefreshToken: true, AcceptUnadvertisedIss: true}
	if len(in.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return in.Scopes }
	}
	if in.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Assay", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config
	}
	if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: in.ClientID}); in.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: in.ClientSecret}
	}
	return config
}

// await takes the redirect from the browser or from the user, whichever brings it first.
func (in SignIn) await(ctx context.Context, listener net.Listener, state string) (*auth.AuthorizationResult, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, fmt.Errorf("nobody signed in within %s", signInTimeout))
	defer cancel()
	answers := make(chan url.Values, 1)
	offer := func(query url.Values) bool {
		if query.Get("state") != state {
			return false
		}
		select {
		case answers <- query:
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: oauthTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if offer(r.URL.Query()) {
			_, _ = io.WriteString(w, "Assay has the answer. You can close this page.\n")
		} else {
			http.Error(w, "This is not the login that Assay waits for.", http.StatusBadRequest)
		}
	})}
	go func() { _ = server.Serve(listener) }() // until Shutdown
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
	}()
	go func() {
		for line, err := in.Paste(ctx); err == nil; line, err = in.Paste(ctx) {
			if address, err := url.Parse(strings.TrimSpace(line)); err == nil && offer(address.Query()) {
				return
			}
			in.Warn("That is not the address of this login. Paste all of it, from http://127.0.0.1 on.")
		}
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case query := <-answers:
		if query.Get("code") == "" {
			return nil, errors.New("the login was refused: " + text.Line(cmp.Or(query.Get("error_description"), query.Get("error"), "no reason was given"), 200))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	}
}
