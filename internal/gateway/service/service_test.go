package service

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func sample() Spec {
	return Spec{Name: "assay-gateway", Command: []string{"/opt/a & b/assay", "gateway", "run"}, Env: []string{"ASSAY_HOME=/h/<x>"}, Log: "/h/log"}
}

func TestLaunchdFileKeepsItsWords(t *testing.T) {
	s, err := For("darwin", "/Users/a", 501, sample())
	var read struct {
		Arguments []string `xml:"dict>array>string"`
		Values    []string `xml:"dict>dict>string"`
	}
	if err != nil || xml.Unmarshal([]byte(s.Text), &read) != nil || !slices.Equal(read.Arguments, sample().Command) || !slices.Equal(read.Values, []string{"/h/<x>"}) {
		t.Errorf("%v: %+v from\n%s", err, read, s.Text)
	}
	if _, err := For("linux", "/h", 1000, Spec{Env: []string{"A=b\nExecStartPre=/bin/true"}}); err == nil {
		t.Error("a line break reached the unit")
	}
}

func TestInstallCallsSystemctl(t *testing.T) {
	home, bin := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	s, _ := For("linux", home, 1000, sample())
	if _, err := s.Install(t.Context()); err == nil || s.Installed() {
		t.Fatalf("with no systemd: %v, and its file is left: %t", err, s.Installed())
	}
	calls := filepath.Join(home, "calls")
	if err := os.WriteFile(filepath.Join(bin, "systemctl"), []byte("#!/bin/sh\necho \"$@\" >> '"+calls+"'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if warning, err := s.Install(t.Context()); err != nil || !s.Installed() || !strings.Contains(warning, "enable-linger 1000") {
		t.Fatalf("%q, %v", warning, err)
	}
	if err := s.Uninstall(t.Context()); err != nil || s.Installed() {
		t.Fatal(err)
	}
	const want = "--user daemon-reload\n--user enable assay-gateway.service\n--user restart assay-gateway.service\n--user disable --now assay-gateway.service\n"
	if got, _ := os.ReadFile(calls); string(got) != want {
		t.Errorf("it called:\n%s", got)
	}
}
