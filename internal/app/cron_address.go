package app

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/provider"
)

// useAddress takes on a job's base URL. It gets a key only if the settings or the provider's preset already
// send that key to its host: an imported job's address may have been written by a model.
func (r *jobRun) useAddress(ctx context.Context, job journal.Job) error {
	host, edit := hostOf(job.BaseURL), "assay cron edit "+job.ID
	if host == "" {
		return &Problem{Cause: "its base URL is not an http:// or https:// address", Advice: "Give another with: " + edit + " --base-url URL"}
	}
	id, name := cmp.Or(job.Provider, "custom"), job.Model
	if job.Provider == "" {
		name = cmp.Or(name, r.Config.Model.Name)
	}
	usual := slices.ContainsFunc(slices.Concat(provider.Presets(), provider.Catalogue()), func(preset provider.Preset) bool {
		return strings.EqualFold(preset.ID, id) && hostOf(preset.BaseURL) == host
	})
	models := Assignments(r.Config)
	known := slices.IndexFunc(models, func(known Assignment) bool {
		return hostOf(known.Model.BaseURL) == host && (job.Provider == "" || strings.EqualFold(providerOf(known.Model), id))
	})
	if known >= 0 {
		id, name = providerOf(models[known].Model), cmp.Or(name, models[known].Model.Name)
	}
	if err := r.useProvider(id, name); err != nil {
		return err
	}
	if known >= 0 {
		r.Config.Model = models[known].Model
		r.UseModel(name)
	}
	r.Config.Model = r.Config.Role(config.Model{BaseURL: job.BaseURL})
	for _, key := range provider.KeyEnvs(settings(r.Config.Model)) {
		if _, err := r.Home.secrets.Lookup(ctx, key); err == nil && known < 0 && !usual {
			return &Problem{
				Cause:  "it would send " + key + " to " + host + ", which no model in your settings uses",
				Advice: "To send no key: " + edit + " --provider custom. To send one, give a role or a fallback that address.",
			}
		}
	}
	return nil
}

// hostOf is the host of a web address, or "".
func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}
