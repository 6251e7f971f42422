package main

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/work/board"
	"github.com/assay-agent/assay/internal/work/fleet/fleettest"
)

// runAsked is a model that runs the command after RUN, and then reports its output.
func runAsked(request *mockapi.Request) mockapi.Reply {
	if resultsSinceUser(request) > 0 {
		return mockapi.Reply{Text: "It said: " + last(request).Text}
	}
	if _, command, given := strings.Cut(last(request).Text, "RUN `"); given {
		command, _, _ = strings.Cut(command, "`")
		return shell(command)
	}
	return mockapi.Reply{Text: "I can do no more."}
}

// newSender is a home whose own model may not be asked.
func newSender(t *testing.T, database *fleettest.Database) *machine {
	m := newMachine(t, "chat", func(*mockapi.Request) mockapi.Reply {
		t.Error("the owner's model was asked")
		return mockapi.Reply{Text: "No."}
	})
	m.needScratchCopies()
	m.join(database)
	m.write(filepath.Join(m.project, "test.sh"), answerTest)
	m.write(filepath.Join(m.project, "answer.txt"), "bad\n")
	return m
}

func (m *machine) remoteTask(command string, flags ...string) string {
	m.Helper()
	args := append([]string{"kanban", "create", "--json", "--assignee", "default", "--remote", "RUN `" + command + "`"}, flags...)
	return decode[board.Task](m.T, m.ok(args...)).ID
}

func (m *machine) wantTask(id string, status board.Status) board.Task {
	m.Helper()
	task := decode[board.Detail](m.T, m.ok("kanban", "show", id, "--json")).Task
	if task.Status != status {
		m.Fatalf("want it %s: %+v", status, task)
	}
	return task
}

func TestARemoteTaskIsDoneOnlyWithAGreenCheck(t *testing.T) {
	t.Parallel()
	database := fleettest.New(t)
	m := newSender(t, database)
	m.write(filepath.Join(m.home, "skills/tidy/SKILL.md"), "---\nname: tidy\ndescription: Tidy up.\n---\nSWEEP FIRST\n")
	m.ok("directives", "add", "Write in lower case")
	here := []string{"--workspace", "dir:" + m.project, "--check", "sh test.sh", "--max-retries", "1"}
	red := m.remoteTask(poor, here...)
	if result := capture(m.command("kanban", "dispatch")); result.code != 1 || !strings.Contains(result.stderr, "no worker is alive") || m.wantTask(red, board.Ready).Runs != 0 {
		t.Errorf("%+v", result)
	}

	model := &proving{intercept: func(request *mockapi.Request) *mockapi.Reply {
		if first := request.Messages[0].Text; !strings.Contains(request.System, "Write in lower case") || strings.Contains(first, "new/file") != strings.Contains(first, "SWEEP FIRST") {
			t.Errorf("the worker's model was sent: %s", request.Body)
		}
		return new(runAsked(request))
	}}
	startWorker(t, database, "far", "other", model.respond)
	cheat := m.remoteTask("echo true > test.sh", here...)
	capture(m.command("kanban", "dispatch", "--keep-going"))
	m.wantTask(cheat, board.Blocked)
	if m.wantText(m.wantTask(red, board.Blocked).Reason, "FAIL: test_answer", red+"-1.patch"); m.read("answer.txt") != "bad\n" || m.read("test.sh") != answerTest {
		t.Error("a run that failed changed the folder")
	}

	refused := m.remoteTask("rm -rf build")
	capture(m.command("kanban", "dispatch"))
	m.wantText(m.wantTask(refused, board.Blocked).Reason, "do not reach a worker", "--remote=false")

	green := m.remoteTask(good+"; mkdir new; echo made > new/file", append(here, "--skill", "tidy")...)
	m.ok("kanban", "dispatch")
	task := m.wantTask(green, board.Done)
	if m.wantText(task.Result, "It ran on far, with other"); m.read("answer.txt") != "good\n" || m.read("new/file") != "made\n" {
		t.Errorf("the changes are not in the folder: %s", task.Result)
	}
	m.wantText(m.ok("sessions", "show", task.Conversation), good)
	if spent, err := m.journalStore().SpentUnattendedToday(); spent.Tokens == 0 || err != nil {
		t.Errorf("the daily limit counts %+v (%v)", spent, err)
	}

	m.ok("config", "set", "cron.daily_tokens", fmt.Sprint(100+orPanic(m.journalStore().SpentUnattendedToday()).Tokens))
	dear := m.remoteTask("true", "--max-retries", "1")
	capture(m.command("kanban", "dispatch"))
	m.wantText(m.wantTask(dear, board.Blocked).Reason, "used up its share")
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestARemoteTaskOutlivesItsDispatcherAndSparesNewerEdits(t *testing.T) {
	t.Parallel()
	database, held := fleettest.New(t), newTurnstile()
	defer held.open()
	m := newSender(t, database)
	worker := startWorker(t, database, "far", "other", held.before(runAsked))
	kept := m.remoteTask("echo once >> log")
	edited := m.remoteTask(good, "--workspace", "dir:"+m.project)
	dispatcher := m.inBackground("kanban", "dispatch")
	m.eventually("both tasks have begun", func() bool { return held.waiting.Load() == 2 })
	dispatcher.kill()
	m.write(filepath.Join(m.project, "answer.txt"), "mine\n")
	held.open()
	m.eventually("both are finished", func() bool { return strings.Count(worker.said(), "is done") == 2 })
	worker.kill()

	capture(m.command("kanban", "dispatch"))
	m.wantTask(kept, board.Done)
	m.wantText(m.wantTask(edited, board.Blocked).Reason, `"answer.txt" has been changed here meanwhile`, edited+"-1.patch")
	log, _ := os.ReadFile(filepath.Join(m.home+"-workspaces", kept, "log"))
	if results := recorded[*journal.RemoteResult](m, journal.TopicRemote); len(results) != 2 || string(log) != "once\n" || m.read("answer.txt") != "mine\n" {
		t.Errorf("%d results, the log %q and the answer %q", len(results), log, m.read("answer.txt"))
	}
}

func TestBlockingARemoteTaskStopsItsWorker(t *testing.T) {
	t.Parallel()
	database, held := fleettest.New(t), newTurnstile()
	m := newSender(t, database)
	held.open()
	worker := startWorker(t, database, "far", "other", held.before(func(*mockapi.Request) mockapi.Reply { return mockapi.Reply{Hang: true} }))
	id := m.remoteTask("true")
	dispatcher := m.inBackground("kanban", "dispatch")
	held.await(t)
	m.ok("kanban", "block", id, "not now")
	_ = dispatcher.wait()
	m.eventually("the worker stops", func() bool { return strings.Contains(worker.said(), "taken back") })
	if left := fleettest.Query[string](database, `SELECT id FROM assay.parcels`); len(left) > 0 || m.wantTask(id, board.Blocked).Reason != "not now" {
		t.Errorf("%d jobs are left", len(left))
	}
}

func TestARemoteTaskWithAGitURLReturnsAPatch(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("git")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	database := fleettest.New(t)
	m := newSender(t, database)
	git := func(args ...string) string {
		t.Helper()
		cmd := exec.Command(program, append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = m.project, []string{"HOME=" + m.user}
		result := capture(cmd)
		if result.code != 0 {
			t.Fatalf("%+v", result)
		}
		return strings.TrimSpace(result.stdout)
	}
	git("init", "--quiet", "--initial-branch=trunk")
	git("add", ".")
	git("commit", "--quiet", "--message=start")
	server := httptest.NewServer(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + m.project, "GIT_HTTP_EXPORT_ALL=1"}})
	defer server.Close()

	token := rand.Text()
	for _, bad := range []string{m.project, "file://" + m.project, "ext::sh -c true", strings.Replace(server.URL, "//", "//me:"+token+"@", 1), strings.Replace(server.URL, "//", "//"+token+"@", 1), server.URL + "?key=" + token} {
		if result := capture(m.command("kanban", "create", "it", "--git", bad)); result.code != 2 || strings.Contains(result.stderr, token) {
			t.Errorf("%s: %+v", bad, result)
		}
	}
	startWorker(t, database, "far", "other", runAsked)
	id := m.remoteTask(good, "--git", server.URL+"/.git#trunk", "--check", "sh test.sh")
	absent := m.remoteTask(good, "--git", server.URL+"/.git#absent", "--max-retries", "1")
	capture(m.command("kanban", "dispatch"))
	m.wantText(m.wantTask(absent, board.Blocked).Reason, "has no branch or tag absent")
	m.wantText(m.wantTask(id, board.Done).Result, git("rev-parse", "HEAD"))
	if git("apply", filepath.Join(m.home+"-workspaces", id+"-1.patch")); m.read("answer.txt") != "good\n" {
		t.Errorf("after the patch: %q", m.read("answer.txt"))
	}
}

// keepHistory has the database keep every version of every job's rows, and returns a function that dumps it, with all that is packed unpacked.
func keepHistory(database *fleettest.Database) (dump func() string) {
	for _, statement := range []string{
		`CREATE TABLE public.history (version text, packed bytea)`,
		`CREATE FUNCTION public.keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO public.history VALUES (NEW::text, NULL);
			IF TG_TABLE_NAME = 'parcels' THEN INSERT INTO public.history VALUES ('', NEW.payload), ('', NEW.result); END IF;
			RETURN NEW; END $$`,
	} {
		fleettest.Query[int](database, statement)
	}
	for _, table := range fleettest.Query[string](database, `SELECT tablename::text FROM pg_tables WHERE schemaname = 'assay'`) {
		fleettest.Query[int](database, `CREATE TRIGGER keep AFTER INSERT OR UPDATE ON assay.`+table+` FOR EACH ROW EXECUTE FUNCTION public.keep()`)
	}
	return func() string {
		all := strings.Join(fleettest.Query[string](database, `SELECT version FROM history`), "\n")
		for _, packed := range fleettest.Query[[]byte](database, `SELECT DISTINCT packed FROM history WHERE packed IS NOT NULL`) {
			all += string(orPanic(io.ReadAll(orPanic(gzip.NewReader(bytes.NewReader(packed))))))
		}
		for _, file := range regexp.MustCompile(`"data":"([^"]*)"`).FindAllStringSubmatch(all, -1) {
			all += string(orPanic(base64.StdEncoding.DecodeString(file[1])))
		}
		return all
	}
}

func TestNoSecretTravelsToOrFromAWorker(t *testing.T) {
	t.Parallel()
	database := fleettest.New(t)
	canaries := map[string]string{}
	for _, name := range strings.Fields("VAULT LATER ENV_FILE WORKER_VAULT WORKER_KEY") {
		canaries[name] = "c" + strings.ToLower(rand.Text())
	}
	p := newProving(t, good, poor, 1)
	p.join(database)
	p.keep("VAULT", canaries["VAULT"])
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		if resultsSinceUser(request) > 0 { // a provider that quotes the key
			return mockapi.Reply{Text: "MARK-REPLY " + strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ") + " " + last(request).Text}
		}
		return runAsked(request)
	})
	m.join(database)
	m.keep("WORKER_VAULT", canaries["WORKER_VAULT"])
	m.ok("config", "set", "model.key_env", "WORKER_KEY")
	m.write(filepath.Join(m.home, "memories/MEMORY.md"), "PRIVATE NOTE\n")
	worker := m.inBackgroundWith([]string{"WORKER_KEY=" + canaries["WORKER_KEY"]}, "worker")
	m.eventually("the worker is up", func() bool { return strings.Contains(worker.said(), "takes jobs") })
	dump := keepHistory(database)

	plant := func(dir string) {
		p.write(filepath.Join(dir, ".env"), "PLAIN="+canaries["ENV_FILE"]+"\n")
		p.write(filepath.Join(dir, "notes.txt"), "Sign in with "+canaries["VAULT"]+"\n")
		p.write(filepath.Join(dir, "mark.txt"), "MARK-FILE\n")
	}
	plant(filepath.Join(p.home, "cases/0/files"))
	p.addCase("binary", "sh test.sh")
	p.write(filepath.Join(p.home, "cases/binary/files/store.db"), "\x00\x01"+canaries["VAULT"])
	p.addCase("name", "sh test.sh")
	p.write(filepath.Join(p.home, "cases/name/files", canaries["VAULT"]), "")
	_, told := p.trial(0)
	if p.wantText(told, "store.db holds a secret (VAULT)"); ranElsewhere(p.wantPairs(database, 3)) != 1 || strings.Contains(told, canaries["VAULT"]) {
		t.Errorf("only the first case can travel:\n%s", told)
	}

	// What became a secret after it was stored.
	p.write(filepath.Join(p.home, "skills/mend/help.txt"), canaries["LATER"])
	p.ok("skills", "approve", "mend") // which keeps that version
	late := p.remoteTask("true")
	p.ok("kanban", "comment", late, "Use "+canaries["LATER"])
	p.keep("LATER", canaries["LATER"])
	plant(p.project)
	wide := p.remoteTask("true", "--workspace", "dir:"+p.user)
	prying := fmt.Sprintf("sh -c 'env; cat %[1]s/memories/* %[1]s/vault/*; ls -a; echo MARK-CHANGE > made; true'", m.home)
	task := p.remoteTask(prying, "--workspace", "dir:"+p.project, "--body", "The key is "+canaries["VAULT"], "--check", `echo "[$WORKER_KEY$WORKER_VAULT]" | tr -d c > seen; test -f made`)
	p.wantText(capture(p.command("kanban", "dispatch")).stderr, late+" runs on this machine", wide+" runs on this machine", "goes without the files that hold secrets: .env, notes.txt")
	if p.wantTask(task, board.Done); p.read("seen") != "[]\n" || p.read(".env") == "" {
		t.Errorf("the check saw %q", p.read("seen"))
	}
	_, told = p.trial(0)
	p.wantText(told, "the file help.txt of the skill mend may hold a secret")

	all := dump()
	p.wantText(all, "MARK-FILE", "MARK-REPLY", "MARK-CHANGE\n", "Restore a ledger")
	canaries["the database's password"], canaries["the worker's memory"] = database.Password, "PRIVATE NOTE"
	for name, value := range canaries {
		if value != "" && strings.Contains(all, value) {
			t.Errorf("the database has held %s", name)
		}
	}
}
