package skill

import (
	"maps"
	"testing"
)

var assorted = map[string]string{
	"deploy-site": source("deploy-site", "Publish the website to production. Use when asked to release or ship a new version.",
		"1. Run `make dist`.\n2. Copy the files with rsync.\n3. Purge the CDN cache if visitors see stale pages."),
	"fix-go-tests": source("fix-go-tests", "Find and repair a failing test in a Go project.",
		"1. Run `go test ./...`.\n2. Read the first failure.\n3. Regenerate golden files with -update."),
	"weather": source("weather", "Get the forecast for a city.", "Call the forecast API with the place's name."),
	"invoice": source("invoice", "从发票中提取金额", "打开文件。"),
}

func TestRecall(t *testing.T) {
	requests := map[string]string{
		"deploy":                      "deploy-site",
		"Please ship the website now": "deploy-site",
		"visitors see stale pages, purge the CDN":  "deploy-site",
		"the tests are failing again, sort it out": "fix-go-tests",
		"What's the weather in Paris tomorrow?":    "weather",
		"请帮我提取发票的金额":                               "invoice",
		"hello":                                    "",
		"what is it?":                              "",
		"Write a haiku about autumn":               "",
		"create a new file and run it":             "",
		"Find the largest file in this project":    "",
		"Which city hosted the 1992 Olympics?":     "",
		"What version of Python is installed?":     "",
		`" OR * NEAR( name:`:                       "",
		"":                                         "",
	}
	libraries := []map[string]string{assorted}
	for id, content := range assorted {
		libraries = append(libraries, map[string]string{id: content})
	}
	for _, skills := range libraries {
		lib := library(t, skills)
		for request, want := range requests {
			if skills[want] == "" {
				want = ""
			}
			if got := ids(must(lib.Recall(t.Context(), request, 3))); got != want {
				t.Errorf("%q among %d skills: got %q, want %q", request, len(skills), got, want)
			}
		}
	}
}

func TestSearchOrder(t *testing.T) {
	skills := maps.Clone(assorted)
	skills["in-body"] = source("backup", "Save the disk.", "Skip the postgres folder.")
	skills["in-name"] = source("postgres", "Tune the database.", "Start postgres first.")
	lib := library(t, skills)
	found := must(lib.Search(t.Context(), "Postgres?", 0))
	if ids(found) != "in-name in-body" || found[0].Score <= found[1].Score || len(must(lib.Search(t.Context(), "postgres", 1))) != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestPlatforms(t *testing.T) {
	lib := library(t, map[string]string{"deploy": source("deploy", "Publish\nplatforms: [amiga]", "b")})
	if ids(must(lib.Recall(t.Context(), "deploy", 3))) != "" || ids(must(lib.Search(t.Context(), "deploy", 3))) != "deploy" {
		t.Error("a skill for another system should be found but not offered")
	}
	if !runsOn([]string{"macos"}, "darwin") || runsOn([]string{"macos", "windows"}, "linux") {
		t.Error("macos means darwin and nothing else")
	}
}
