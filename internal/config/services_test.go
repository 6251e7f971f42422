package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestAKeyIsNotAddedToATableWithinItsOwn(t *testing.T) {
	for _, before := range []string{"[mcp_servers.a]\ncommand = 'x'\n", ""} {
		path := file(t, before+"[mcp_servers.a.tools]\nprompts = false\n")
		err := Set(path, set("mcp_servers.a.enabled", "false"))
		if c, _ := Load(path); err != nil || !c.MCPServers[0].Disabled || !c.MCPServers[0].NoPrompts {
			t.Errorf("got %+v, %v", c.MCPServers, err)
		}
	}
}

func TestServers(t *testing.T) {
	path := file(t, "[mcp_servers]\n[mcp_servers.a]\nargs = []\n")
	err := Set(path, set("mcp_servers.a.args", `["-y", 'a "b"']`), set("mcp_servers.b.secrets", "ONE TWO"), set("mcp_servers.c.timeout", "3"), unset("mcp_servers.c"))
	c, _ := Load(path)
	want := []MCPServer{{Name: "a", Args: []string{"-y", `a "b"`}}, {Name: "b", Secrets: []string{"ONE", "TWO"}}}
	if err != nil || !reflect.DeepEqual(c.MCPServers, want) {
		t.Errorf("got %+v, %v", c.MCPServers, err)
	}
	if s, _ := c.Get("mcp_servers.b.secrets"); s.Text != `["ONE", "TWO"]` {
		t.Errorf("got %s", s.Text)
	}
	if _, err := c.Get("mcp_servers.z.url"); err == nil || !strings.Contains(err.Error(), "no such server") {
		t.Errorf("got %v", err)
	}
	for content, want := range map[string]string{
		"[mcp_servers.a]\ncomand = 'x'":          "mcp_servers.a.command?",
		"[mcp_servers.a]\nargs = 'x'":            "must be a list",
		"[mcp_servers.a]\nargs = [1]":            "each item",
		"[mcp_servers.a]\nenv = { A = 'b' }":     "must be a list",
		"[mcp_servers.a]\nenv = ['A']":           "NAME=value",
		"[mcp_servers.'a b']":                    "[mcp_servers.NAME]",
		"[memory_service]\nstore_args = '{a:1}'": "JSON object",
		"[brain]\npath = 'notes'":                "must start with /",
	} {
		if _, err := Load(file(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
	if _, err := Load(file(t, "[mcp_servers]\n")); err != nil {
		t.Error(err)
	}
}
