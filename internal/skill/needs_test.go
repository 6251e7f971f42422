package skill

import (
	"slices"
	"strings"
	"testing"
)

func TestNeeds(t *testing.T) {
	among := func(names ...string) func(string) bool {
		return func(name string) bool { return slices.Contains(names, name) }
	}
	host := Host{System: "linux", HasTool: among("terminal", "read_file"), HasProgram: among("curl"), HasVariable: among("HAVE")}
	for front, want := range map[string]struct{ unfit, caveat string }{
		"platforms: [macos]":        {unfit: "meant for macos"},
		"platforms: [macos, linux]": {},
		"metadata: {hermes: {requires_toolsets: [terminal, file]}}":                                                            {},
		"metadata: {hermes: {requires_toolsets: []}}":                                                                          {},
		"metadata: {hermes: {requires_toolsets: [terminal, browser]}}":                                                         {unfit: "here: browser"},
		"metadata: {hermes: {requires_tools: web_search}}":                                                                     {unfit: "here: web_search"},
		"metadata: {hermes: {fallback_for_toolsets: [web]}}":                                                                   {},
		"metadata: {hermes: {fallback_for_tools: [terminal]}}":                                                                 {unfit: "fallback for terminal"},
		"prerequisites: {commands: [curl, jq], env_vars: [HAVE, TOKEN]}":                                                       {caveat: " [missing: jq, TOKEN]"},
		"metadata: {hermes: {prerequisites: {commands: [jq]}}}":                                                                {caveat: " [missing: jq]"},
		"prerequisites: [a working cluster, patience]":                                                                         {},
		"prerequisites: {commands: ['x; y', ../z]}":                                                                            {},
		"required_environment_variables: [A, HAVE, B]":                                                                         {caveat: " [missing: A, B]"},
		"required_environment_variables: [{name: A, help: Ask}, B, {name: C, optional: true}]\nprerequisites: {env_vars: [A]}": {caveat: " [missing: A, B]"},
	} {
		lib := library(t, map[string]string{"deploy": source("deploy", "Publish\n"+front, "b")})
		lib.SetHost(host)
		offered := must(lib.Recall(t.Context(), "deploy", 1))
		if (len(offered) == 1) != (want.unfit == "") {
			t.Errorf("%s: offered %v", front, offered)
		}
		listed, read := must(lib.List(t.Context()))[0], must(lib.Get(t.Context(), "deploy"))
		edited := must(revise(t, lib, "deploy", func(r *Revision) error { return r.Edit(Draft{Content: "New."}) }))
		for _, s := range []Skill{listed, read, edited} {
			if !strings.Contains(s.Unfit(), want.unfit) || want.unfit == "" && s.Unfit() != "" || s.Caveat() != want.caveat {
				t.Errorf("%s: unfit %q, caveat %q", front, s.Unfit(), s.Caveat())
			}
		}
	}
}
