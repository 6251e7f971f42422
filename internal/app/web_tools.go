package app

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/browser"
	"github.com/assay-agent/assay/internal/tool/vision"
	"github.com/assay-agent/assay/internal/tool/web"
	"github.com/assay-agent/assay/internal/tool/web/reach"
)

// webTools are the tools that reach the web, the browser and pictures.
func (s *Session) webTools() []*tool.Tool {
	a, settings := s.app, s.app.Config.Web
	eye := vision.Eye{Store: a.Store, Model: s.visionModel, Files: s.helper, Picture: PictureIn}
	if !settings.Enabled || !a.Config.Sandbox.Network {
		return []*tool.Tool{eye.Tool()}
	}
	gate := reach.New(settings.AllowPrivate, settings.TrustProxy)
	eye.Web = &web.Fetcher{Transport: gate, Timeout: time.Duration(settings.Timeout) * time.Second, SecretIn: a.Home.secrets.KnownIn, Mask: a.Home.secrets.Text}
	search := web.Searcher{Fetcher: *eye.Web, Engine: settings.Search, URL: settings.SearchURL, Variable: a.Home.variable}
	tools := []*tool.Tool{search.Tool(), eye.Web.ExtractTool(), eye.Tool()}
	program := settings.Browser
	if program == "" {
		program = browser.Find()
	}
	if program == "" {
		return tools
	}
	s.browser = &browser.Browser{Program: program, Profiles: a.Home.join("cache", "browser"), Gate: gate, Web: *eye.Web, Eye: eye}
	return append(tools, s.browser.Tools()...)
}

func (s *Session) visionModel() (llm.Model, error) {
	if role := s.app.Config.Web.Vision; role.IsSet() {
		return s.app.model("roles.vision", role)
	}
	return s.agent.Model, nil
}

// variable returns "" for one that is in neither the environment nor the vault.
func (h Home) variable(ctx context.Context, name string) (string, error) {
	if value := os.Getenv(name); value != "" {
		return value, nil
	}
	value, err := h.secrets.Lookup(ctx, name)
	if errors.Is(err, secret.ErrNotFound) {
		return "", nil
	}
	return value, err
}
