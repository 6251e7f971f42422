package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

func TestDashboardAnswersOnlyItsOwner(t *testing.T) {
	s := serve(t)
	link := s.dashboardLink()
	_, ticket, _ := strings.Cut(link.Link, "#ticket=")
	if link.Serving || link.URL != s.url+"/dashboard/" || strings.Contains(link.Link, s.key) {
		t.Fatalf("%+v", link)
	}
	want := func(status int, route, body string, headers ...string) string {
		t.Helper()
		got, answer := s.dashboardAsk(route, body, headers...)
		if got != status {
			t.Errorf("%s %q: %d, want %d: %s", route, headers, got, status, answer)
		}
		return answer
	}
	login := toJSON(map[string]string{"ticket": ticket})
	want(401, "POST api/session", `{}`)
	want(401, "POST api/session", `{"key":"another"}`)
	want(403, "POST api/session", login, "Origin", "http://elsewhere.test")
	token := "Bearer " + gjson.Get(want(200, "POST api/session", login), "token").String()
	want(401, "POST api/session", login)
	for _, route := range []string{"GET api/overview", "GET api/changes", "GET api/entry?seq=1", "POST api/directive", "POST api/runs", "GET api/runs/x/events"} {
		want(401, route, `{}`)
		want(401, route, `{}`, "Authorization", "Bearer "+ticket)
		want(403, route, `{}`, "Authorization", token, "Host", "elsewhere.test")
		want(403, route, `{}`, "Authorization", token, "Origin", "http://127.0.0.1:1")
	}
	s.ask("GET /v1/models", "", "Authorization", token).is(401)
	want(404, "POST api/runs/..%2Fchat/completions", chatBody("", "user: say hello"), "Authorization", token)
	want(400, "GET api/skills?first=many", "", "Authorization", token)
	want(414, "GET api/search?q="+strings.Repeat("a", 5000), "", "Authorization", token)
	want(400, "POST api/directive", `{"text":`, "Authorization", token)
	want(413, "POST api/directive", toJSON(map[string]string{"text": strings.Repeat("a", 300_000)}), "Authorization", token)
	s.wantText(want(400, "POST api/skill", `{"id":"review-a-diff","version":"old","action":"approve"}`, "Authorization", token), "has changed since it was shown")
	want(200, "GET api/overview", "", "Authorization", token)
	if _, err := os.Stat(filepath.Join(s.home, "board.db")); err == nil {
		t.Error("looking made a board")
	}

	// A secret that is stored after it was said, and one in a file that Assay did not write.
	secret := "plain" + strings.ToLower(rand.Text())
	conversation := s.chat("", "user: say marker "+secret).session()
	s.write(filepath.Join(s.home, "skills/leaky/SKILL.md"), "---\nname: leaky\ndescription: marker "+secret+"\n---\nUse "+secret+".\n")
	if result := s.piping(secret, "secrets", "set", "LATE_TOKEN"); result.code != 0 {
		t.Fatal(result.stderr)
	}
	for _, path := range []string{"trace?all=1&id=" + conversation, "search?q=marker", "conversations", "overview", "skills?q=leaky", "skill?id=leaky"} {
		if answer := want(200, "GET api/"+path, "", "Authorization", token); strings.Contains(answer, secret[:15]) || !strings.Contains(answer, "marker") {
			t.Errorf("%s: %s", path, answer)
		}
	}
	s.wantText(s.chat("", "user: run assay dashboard --no-open").Get(chatText).String(), "only the user may do")

	want(200, "DELETE api/session", "", "Authorization", token)
	want(401, "GET api/overview", "", "Authorization", token)
}

func TestDashboardServesAndOpensALink(t *testing.T) {
	t.Parallel()
	s := newServed(t)
	cmd := s.command("dashboard", "--listen", "127.0.0.1:0")
	s.write(filepath.Join(s.project, "browser.sh"), `echo "$1" > opening && mv opening opened`)
	cmd.Env = append(cmd.Env, "BROWSER=sh browser.sh")
	out, err := cmd.StdoutPipe()
	s.must(cmp.Or(err, cmd.Start()))
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	printed, err := bufio.NewReader(out).ReadString('\n')
	s.must(err)
	s.eventually("the browser is started", func() bool { return s.read("opened") != "" })
	for _, link := range []string{printed, s.read("opened")} {
		var ticket string
		s.url, ticket, _ = strings.Cut(strings.TrimSpace(link), "/dashboard/#ticket=")
		if status, answer := s.dashboardAsk("POST api/session", `{"ticket":"`+ticket+`"}`); status != http.StatusOK {
			t.Errorf("%s: %s", link, answer)
		}
	}
	s.must(cmp.Or(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()))

	// Another program on the port is told no key, and is not taken for Assay.
	key := strings.TrimSpace(s.ok("serve", "key"))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(toJSON(r.Header)+r.URL.String(), key) {
			t.Error("it was sent the key")
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	defer other.Close()
	result := capture(s.command("dashboard", "--listen", other.Listener.Addr().String()))
	if result.code != 1 || result.stdout != "" || !strings.Contains(result.stderr, "--listen") {
		t.Errorf("%+v", result)
	}
}
