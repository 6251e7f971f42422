package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/trust"
)

func mcpPeer(t *testing.T, variable, what string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		skip := map[bool]func(string, ...any){true: t.Fatalf, false: t.Skipf}[os.Getenv("CI") == "true"]
		skip("set %s to %s", variable, what)
	}
	return os.Getenv(variable)
}

func everythingFolder(t *testing.T) string {
	return mcpPeer(t, "ASSAY_MCP_NODE", "a folder in which npm has installed @modelcontextprotocol/server-everything")
}

const everything = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"

// nodeServer returns its address, which is on the loopback.
func nodeServer(t *testing.T, args ...string) string {
	cmd := exec.Command("node", append([]string{"--import", orPanic(filepath.Abs("testdata/mcp/loopback.mjs"))}, args...)...)
	cmd.Dir, cmd.Env = everythingFolder(t), []string{"PATH=" + os.Getenv("PATH")}
	output := orPanic(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return "http://127.0.0.1:" + lineStarting(t, output, "port ")
}

// lineStarting returns the rest of the first such line, and drains what follows.
func lineStarting(t *testing.T, output io.Reader, prefix string) string {
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if rest, ok := strings.CutPrefix(lines.Text(), prefix); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return rest
		}
	}
	t.Fatalf("no line starts with %q", prefix)
	return ""
}

func TestMCPServerEverything(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			u, target := newToolUser(t), []string{"--", "node", filepath.Join(everythingFolder(t), everything)}
			if transport == "http" {
				target = []string{nodeServer(t, everything, "streamableHttp") + "/mcp"}
			}
			u.wantText(u.ok(append([]string{"mcp", "add", "all"}, target...)...), "mcp__all__get_sum")
			results := u.takes("run --yes go",
				`tool_search {"query":"the sum of two numbers"}`, `mcp__all__get_sum: |"required"`,
				`mcp__all__get_sum {"a":20,"b":22}`, "is 42",
				`mcp__all__get_sum {"a":"many"}`, "nvalid",
				`mcp__all__get_structured_content {"location":"Chicago"}`, `"humidity"`,
				"mcp__all__get_tiny_image", "[image/png, |saved as /|.png",
				`terminal {"command":"head -c 4 SAVED | tail -c 3; rm SAVED; rmdir $(dirname SAVED)"}`, "PNG",
				"mcp__all__list_resources", "demo://resource/static/document/architecture.md|{resourceId}",
				`mcp__all__read_resource {"uri":"demo://resource/dynamic/text/7"}`, "Resource 7",
				`mcp__all__read_resource {"uri":"demo://nothing"}`, "answered|not found",
				"mcp__all__list_prompts", "args-prompt(city, state?)",
				`mcp__all__get_prompt {"name":"args-prompt","arguments":{"city":"Oslo"}}`, "Oslo",
				`mcp__all__trigger_long_running_operation {"duration":0.1,"steps":2}`, "completed")
			if strings.Count(results[3], "humidity") != 1 {
				t.Errorf("the structured result is repeated:\n%s", results[3])
			}
		})
	}
}

func TestMCPLogin(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	base := nodeServer(t, "--input-type=module", "-e", string(orPanic(os.ReadFile("testdata/mcp/oauth.mjs"))))
	get := func(address string) (location, body string) {
		response := orPanic(http.DefaultTransport.RoundTrip(orPanic(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)))) //nolint:bodyclose // it is closed below
		defer response.Body.Close()
		return response.Header.Get("Location"), string(orPanic(io.ReadAll(response.Body)))
	}
	login := func(deliver func(redirect string, stdin io.Writer)) {
		cmd := u.command("mcp", "login", "guarded")
		stdin, stderr := orPanic(cmd.StdinPipe()), orPanic(cmd.StderrPipe())
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		redirect, _ := get(base + lineStarting(t, stderr, base))
		if deliver(redirect, stdin); cmd.Wait() != nil {
			t.Fatalf("login: %v", cmd.ProcessState)
		}
	}
	const sum, needsLogin = `mcp__guarded__get_sum {"a":20,"b":22}`, "assay mcp login guarded"
	if added := capture(u.command("mcp", "add", "guarded", base+"/mcp")); added.code != 1 || !strings.Contains(added.stderr, needsLogin) {
		t.Fatalf("add: %+v", added)
	}
	login(func(redirect string, _ io.Writer) {
		if _, page := get(strings.Replace(redirect, "state=", "state=x", 1)); !strings.Contains(page, "not the login") {
			t.Errorf("another login's redirect got: %s", page)
		}
		get(redirect)
	})
	for range 2 { // the second refresh needs the token that the first was given
		get(base + "/expire")
		u.takes("run --yes go", sum, "is 42")
	}
	_, body := get(base + "/issued")
	tokens := decode[[]string](t, body)
	if len(tokens) != 6 {
		t.Fatalf("a login and two refreshes made %d tokens", len(tokens))
	}
	for _, token := range tokens {
		if holding := u.filesHolding(token); len(holding) > 0 {
			t.Errorf("a token is in %v", holding)
		}
	}
	u.write(filepath.Join(u.project, "leak"), tokens[4]+" and "+tokens[5])
	u.takes("run --yes go", `read_file {"path":"leak"}`, "ASSAY_OAUTH_ACCESS_guarded] and |ASSAY_OAUTH_REFRESH_guarded]", `terminal {"command":"echo \"<$ASSAY_OAUTH_ACCESS_guarded>\""}`, "<>")
	if granted := capture(u.command("grants", "add", "--secret", "ASSAY_OAUTH_ACCESS_guarded")); granted.code != 2 {
		t.Errorf("a token was granted: %+v", granted)
	}

	u.ok("config", "set", "mcp_servers.guarded.url", base+"/mcp?elsewhere")
	u.takes("run --yes go", sum, needsLogin)
	u.ok("config", "set", "mcp_servers.guarded.url", base+"/mcp")
	get(base + "/expire")
	get(base + "/revoke")
	u.takes("run --yes go", sum, "invalid_grant|"+needsLogin)
	login(func(redirect string, stdin io.Writer) { fmt.Fprintf(stdin, "not that\n%s\n", redirect) })
	if listed := decode[[]app.ServerInfo](t, u.ok("mcp", "list", "--json")); !listed[0].SignedIn {
		t.Errorf("after a pasted login: %+v", listed)
	}
	if u.ok("mcp", "remove", "guarded"); strings.Contains(u.ok("secrets", "list"), "OAUTH") {
		t.Error("the login outlived its server")
	}
}

func TestThePythonMCPClientUsesTheLibrary(t *testing.T) {
	t.Parallel()
	python := mcpPeer(t, "ASSAY_MCP_PYTHON", "a Python that has the mcp package")
	u, key := newToolUser(t), "kiln"+strings.Repeat("3z", 12)
	for _, name := range []string{"glaze-a", "glaze-b", "glaze-c"} {
		u.write(filepath.Join(u.home, "skills", name, "SKILL.md"), "---\nname: "+name+"\ndescription: Glaze a teapot.\n---\nFire it twice.\n")
	}
	u.write(filepath.Join(u.home, "skills", "glaze-a", "references", "kiln.md"), "The kiln takes "+key+".\n")
	u.keep("KILN_TOKEN", key)
	u.ok("skills", "approve", "glaze-b")
	u.ok("skills", "reject", "glaze-c")
	u.ok("memory", "add", "The teapot is blue.")
	before := u.skillNamed("glaze-a")

	praise := strings.Repeat(`["skill_opinion",{"name":"glaze-a","helped":true,"comment":"flawless `+key+`"}],`, 12)
	cmd := u.command()
	cmd.Path, cmd.Args = python, []string{python, orPanic(filepath.Abs("testdata/mcp/client.py")), binary, `[
		["skills_list",{"query":"glaze a teapot"}], ["skill_view",{"name":"glaze-a"}], ["skill_view",{"name":"glaze-a","file_path":"references/kiln.md"}],
		["skill_view",{"name":"glaze-a","file_path":"../../config.toml"}], ["memory_search",{"query":"teapot"}],
		["brain",{"page":"decisions","text":"Use stoneware.","reason":"It lasts."}], ["brain_read",{}], ` + praise + `["skill_opinion",{"name":"absent","helped":true}]]`}
	result := capture(cmd)
	if result.code != 0 || strings.Contains(result.stdout, key) {
		t.Fatalf("%+v", result)
	}
	said := decode[[]string](t, result.stdout)
	for i, want := range []string{
		`^brain brain_read memory_search skill_opinion skill_view skills_list$`, `glaze-b: .*\[recommended\]\n- glaze-a: .*\[experimental, unproven\]\n$`,
		`(?s)references/kiln.md.*Fire it twice`, `The kiln takes \[.*KILN_TOKEN\]`, `^failed: `, `The teapot is blue. \[stated`, `^Recorded as`, `Use stoneware`, `^Recorded as an opinion`,
	} {
		if !regexp.MustCompile(want).MatchString(said[i]) {
			t.Errorf("want %s in:\n%s", want, said[i])
		}
	}
	u.wantText(said[len(said)-1], "failed: Not recorded")

	if after := u.skillNamed("glaze-a"); toJSON(after) != toJSON(before) {
		t.Errorf("praise changed %s into %s", toJSON(before), toJSON(after))
	}
	u.wantText(u.ok("skills", "why", "glaze-a"), "opinion", "python-client: flawless [", "not counted")
	why := decode[struct{ Evidence []trust.Item }](t, u.ok("skills", "why", "--json", "glaze-a"))
	if holding := u.filesHolding(key); len(why.Evidence) != 5 || len(holding) != 1 {
		t.Errorf("%d opinions are shown, and the key is in %v", len(why.Evidence), holding)
	}
}
