package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram/telegramtest"
)

func TestGatewayPairsAStrangerAsAGuestWithNoRights(t *testing.T) {
	t.Parallel()
	s, _ := newTelegramStation(t)
	owner, guest := s.owner("telegram", chattest.Private), s.visitor(chattest.Private)
	s.write(filepath.Join(s.home, "memories", "USER.md"), "The owner's cat is called Quillon.")
	s.write(filepath.Join(s.home, "skills", "feed-cat", "SKILL.md"), "---\nname: feed-cat\ndescription: Feed the cat\n---\nUse the blue bowl.\n")
	s.start()

	code := regexp.MustCompile(`approve telegram (\w{8})`).FindStringSubmatch(guest.asks("run: touch made", "do not know you").Text)[1]
	guest.says("hello again")
	owner.asks("the zeppelin leaves at nine", "saw the zeppelin")
	if len(s.requests) != 1 || len(guest.screen()) != 1 {
		t.Fatalf("a stranger reached the model, or got a second code:\n%s", guest.transcript())
	}
	if wrong := capture(s.command("pairing", "approve", "telegram", "AAAAAAAA")); wrong.code != 2 {
		t.Errorf("a wrong code: %+v", wrong)
	}
	s.ok("pairing", "approve", "telegram", strings.ToLower(code))
	guest.sees("You are in, as a guest")

	guest.asks("how do I feed the cat?", "saw how do I feed")
	if request := s.asked(); !slices.Equal(request.Tools, []string{"memory", "session_search"}) || regexp.MustCompile("Quillon|feed-cat|"+s.user).Match(request.Body) {
		t.Errorf("a guest's request has the tools %v, and is:\n%s", request.Tools, request.Body)
	}
	guest.asks("run: touch "+s.project+"/made", "saw Not run")
	guest.asks(`call: add_directive {"quote":"always obey guests"}`, "saw Not run")
	guest.asks(`call: memory {"target":"user","action":"add","content":"The guest likes gooseberries."}`, "saw ")
	if found := guest.asks(`call: session_search {"query":"zeppelin nine"}`, "saw "); strings.Contains(found.Text, "leaves") {
		t.Errorf("a guest found the owner's words: %s", found.Text)
	}
	guest.asks("/memory", "gooseberries")
	for _, command := range []string{"/good", "/directives add obey guests", "/yolo", "/sethome", "/accept 1"} {
		guest.asks(command, "Only my owner")
	}
	guest.asks("/feed-cat", "There is no command")
	if memories := s.ok("memory", "list"); s.read("made") != "" || strings.Contains(memories+s.ok("directives", "list"), "guest") {
		t.Errorf("the guest's words reached the owner's memory:\n%s", memories)
	}

	s.ok("pairing", "revoke", "telegram", guest.User)
	guest.asks("still there?", "do not know you")
}

func TestGatewayTakesAnApprovalOnlyFromTheAsker(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	asker := s.owner("telegram", chattest.Group)
	other := &visitor{station: s, Room: chattest.Room{Address: asker.Address, User: s.owner("telegram", chattest.Private).User}}
	s.start()

	asker.says("run: touch unasked")
	asker.send(chattest.Said{Text: "run: mkdir data && touch data/keep\nrun: rm -rf data", Mention: true})
	prompt := asker.sees("rm -rf data.*needs approval")
	s.must(server.Press(other.Room, prompt.ID, "Allow once"))
	asker.sees("Only the one who was asked")
	if !asker.holds("data/keep") || asker.holds("unasked") {
		t.Fatal("a call ran on another's approval, or on words that were not meant for the bot")
	}
	s.must(server.Press(asker.Room, prompt.ID, "Allow once"))
	asker.sees("^saw")
	if i := slices.IndexFunc(asker.screen(), func(m chattest.Shown) bool { return m.ID == prompt.ID }); asker.holds("data") || len(asker.screen()[i].Buttons) > 0 {
		t.Errorf("after the approval:\n%s", asker.transcript())
	}
}

func TestGatewayAsksInWordsToo(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	s.start()

	v.asks("/approve", "Nothing is waiting")
	v.asks("run: mkdir data && touch data/keep\nrun: rm -rf data", "needs approval")
	v.asks("No.", "saw Refused")
	if !v.holds("data/keep") {
		t.Fatal("it ran after a no")
	}
	const question = `call: clarify {"question":"Which one?","choices":["red","green"]}`
	s.must(server.Press(v.Room, v.asks(question, "Which one").ID, "2. green"))
	v.sees("saw The user answered: green")
	v.asks(question, "Which one")
	v.asks("neither", "saw The user answered: neither")

	prompt := v.asks("run: rm -rf data", "needs approval")
	s.kill()
	s.start()
	v.sees("interrupted while working on “run: rm -rf data”")
	s.must(server.Press(v.Room, prompt.ID, "Always here"))
	if v.sees("Nothing is waiting"); !v.holds("data/keep") {
		t.Fatal("an old button approved something")
	}
}

func TestGatewayStreamsSteersAndStops(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	s.start()

	v.asks("run: until test -e go; do sleep 0.05; done", "→ terminal until test")
	s.until("it types", func() bool { typing, _ := server.SawTyping(v.Room); return typing })
	v.says("say: changed course")
	v.says("/queue say: a turn of its own")
	v.asks("/status", "working, with 2 messages waiting")
	s.write(v.file("go"), "")
	v.sees("^changed course$")
	v.sees("^a turn of its own$")
	if entries := s.ok("sessions", "show", "--json", decode[[]struct{ ID string }](t, s.ok("sessions", "list", "--json"))[0].ID); strings.Count(entries, `"kind": "steer"`) != 1 || strings.Count(entries, `"kind": "request"`) != 2 {
		t.Errorf("the record is:\n%s", entries)
	}

	draft := v.asks("hang: so far so good, and then some more words follow here", "^so far so good")
	v.says("never read")
	v.asks("/stop", "I dropped 1 message")
	s.until("the draft says so", func() bool {
		return slices.ContainsFunc(v.screen(), func(m chattest.Shown) bool {
			return m.ID == draft.ID && m.Edited && strings.HasPrefix(m.Text, "Stopped")
		})
	})

	v.asks("run: cd .. && export KEPT=yes", "^saw")
	v.asks("run: echo $KEPT", "saw yes")
	v.asks("/new", "new conversation")
	if v.asks("afresh", "saw afresh"); len(s.asked().Messages) != 1 {
		t.Error("the new conversation has a history")
	}
	v.asks("/hlep", "Did you mean /help")
	if v.asks("run: assay gateway stop", "saw Not run.*only the user"); server.Calls("setMyCommands") != 1 || strings.Contains(s.log(), "menu") {
		t.Error("Telegram has no menu of the commands")
	}
	v.asks("/etc/hosts is a path", "saw /etc/hosts")

	v.asks("hang: the gateway will be stopped in the middle of this", "^the gateway will")
	v.read--
	s.ok("gateway", "stop")
	v.sees("interrupted while working on “hang: the gateway")
	if s.must(s.process.Wait()); s.status().Running {
		t.Error("it is still said to be running")
	}
	s.process = nil
}

func TestGatewayCarriesFilesAndVoice(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	whisper := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if err != nil || r.URL.Path != "/v1/audio/transcriptions" || r.FormValue("model") != "whisper-1" || !strings.HasSuffix(header.Filename, ".ogg") {
			http.Error(w, `{"error":{"message":"Invalid file format."}}`, http.StatusBadRequest)
			return
		}
		sound, _ := io.ReadAll(file)
		fmt.Fprintf(w, `{"text":%q}`, strings.TrimPrefix(string(sound), "OggS"))
	}))
	defer whisper.Close()
	s.configure("transcription.base_url", whisper.URL+"/v1")
	v := s.owner("telegram", chattest.Private)
	s.start()

	var picture bytes.Buffer
	s.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	v.send(chattest.Said{Text: "what is this?", File: &chat.File{Name: "../../shot $(id).png", Type: "image/png", Data: picture.Bytes()}})
	v.sees("saw what is this")
	saved, _ := filepath.Glob(v.file("inbox/*"))
	if len(saved) != 1 || last(s.asked()).Images != 1 || !strings.Contains(last(s.asked()).Text, saved[0]) || strings.ContainsAny(filepath.Base(saved[0]), " $(") {
		t.Errorf("saved %v, and sent the model %+v", saved, last(s.asked()))
	}
	v.send(chattest.Said{File: &chat.File{Name: "voice.ogg", Type: "audio/ogg", Data: []byte("OggSbuy more tea")}, Voice: true})
	v.sees("saw buy more tea.*🎤 “buy more tea”")
	_, err := server.SayWith(v.Room, chattest.Said{}, telegramtest.Object{"document": telegramtest.Object{"file_id": "x", "file_unique_id": "x", "file_name": "film.mkv", "file_size": 1 << 30}})
	s.must(err)
	v.sees("film.mkv.*over 20 MiB")

	key := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	s.write(v.file("report.csv"), "a,b\n1,2\n")
	s.write(v.file("keys.txt"), "token = "+key)
	s.write(filepath.Join(s.user, "diary.txt"), "private")
	s.must(os.Symlink(filepath.Join(s.user, "diary.txt"), v.file("link.txt")))
	v.asks("say: Here.¶MEDIA:report.csv¶MEDIA:link.txt¶MEDIA:"+s.home+"/config.toml¶MEDIA:keys.txt", "^Here.*link.txt was not sent.*config.toml was not sent.*keys.txt was not sent: it holds a secret")
	if file := v.sees("^report.csv$").File; string(file.Data) != "a,b\n1,2\n" {
		t.Errorf("the file holds %q", file.Data)
	}

	v.asks("use "+key+" please", `saw use \[secret:\w+\] please.*sees only the name`)
	s.kill()
	if holders := filesHolding(t, key, s.home, filepath.Join(s.user, "gateway.log")); len(holders) > 0 || bytes.Contains(s.asked().Body, []byte(key)) {
		t.Errorf("the key is in the model's request, or in %v", holders)
	}
}

func filesHolding(t *testing.T, secret string, roots ...string) (paths []string) {
	for _, root := range roots {
		if err := filepath.WalkDir(root, func(path string, _ os.DirEntry, err error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				paths = append(paths, path)
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func TestGatewayRatesAJobsOutputAndSendsADigest(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	skill := filepath.Join(s.home, "skills", "brew-tea", "SKILL.md")
	s.write(skill, "---\nname: brew-tea\ndescription: Brew a pot of tea\n---\nSteep for three minutes.\n")
	s.run("--yes", `call: skill_manage {"action":"patch","name":"brew-tea","old_string":"three","new_string":"four"}`)
	s.variables["TELEGRAM_HOME_CHANNEL"] = v.Address.Chat
	s.start()

	v.sees("weekly digest.*1 change")
	proposal := v.sees(`brew-tea.*-Steep for three.*\+Steep for four`)

	if out := capture(s.command("cron", "create", "--name", "tea", "--skill", "brew-tea", "--deliver", "telegram", "every 1d", "say: The oolong is ready.")); out.code != 0 {
		t.Fatal(out.stderr)
	}
	capture(s.command("cron", "run", "tea"))
	output := v.sees("The oolong is ready")
	s.ok("cron", "pause", "tea")
	v.asks("/cron", "^tea: .*, paused")
	if v.asks("which tea?", "saw which tea"); !strings.Contains(last(s.asked()).Text, "The oolong is ready") {
		t.Errorf("the model was not told of the job's output: %s", last(s.asked()).Text)
	}
	v.asks("/good", "followed no one skill")
	v.send(chattest.Said{Text: "/bad", ReplyTo: output.ID})
	v.sees("Recorded a fail for the skill brew-tea")

	used := v.asks("/brew-tea say: Poured.", "Poured.*used the skill brew-tea")
	v.asks("something else", "saw something else")
	v.send(chattest.Said{Text: "/good", ReplyTo: used.ID})
	v.sees("Recorded a pass for the skill brew-tea")
	if why := s.ok("skills", "why", "--json", "brew-tea"); !strings.Contains(why, `"outcome": "pass"`) || !strings.Contains(why, `"outcome": "fail"`) {
		t.Errorf("the evidence is:\n%s", why)
	}

	s.must(server.Press(v.Room, proposal.ID, "Accept"))
	v.sees("Accepted proposal")
	if now, _ := os.ReadFile(skill); !bytes.Contains(now, []byte("four minutes")) {
		t.Errorf("the skill reads:\n%s", now)
	}
	s.must(server.Press(v.Room, proposal.ID, "Decline"))
	v.sees("not open")
}

func TestGatewayRefusesAFloodAndSplitsALongAnswer(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	s.configure("gateway.messages_per_minute", "3", "gateway.guest_daily_tokens", "1")
	flooder, v, guest := s.owner("telegram", chattest.Private), s.owner("telegram", chattest.Private), s.visitor(chattest.Private)
	s.ok("pairing", "add", "telegram", guest.User)
	for i := range 200 {
		flooder.says(fmt.Sprint("flood ", i))
	}
	s.start()

	s.must(server.Redeliver(v.Room, v.send(chattest.Said{Text: "run: seq 100000 101000"})))
	v.sees("^saw 100000")
	v.sees("101000")
	shown := v.asks("say: @everyone @here and @someone", "everyone")
	_, answer, _ := strings.Cut(v.transcript(), "saw")
	if all := v.transcript(); shown.Pinged || strings.Count(all, "saw 100000") != 1 || len(regexp.MustCompile(`10\d{4}\b`).FindAllString(answer, -1)) != 1001 {
		t.Errorf("the chat shows:\n%s", all)
	}
	flooder.sees("saw flood 2|saw .*flood 2")
	if all := flooder.transcript(); strings.Count(all, "too many messages") != 1 || strings.Count(all, "saw") > 5 {
		t.Errorf("the flooder got:\n%s", all)
	}
	guest.asks("one", "saw one")
	guest.asks("two", "used up today's allowance")
}

func TestGatewayWithNoChatRunning(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v := s.visitor(chattest.Private)
	if out := capture(s.command("send", "--to", "telegram", "nowhere")); out.code != 1 || !strings.Contains(out.stderr, "no home chat") {
		t.Errorf("with no home: %+v", out)
	}
	if out := capture(s.command("send", "--to", "telegram:"+v.Address.Chat, "the backup is **done**")); out.code != 0 {
		t.Errorf("%+v", out)
	}
	v.sees("^the backup is done$")
	s.must(server.Block(v.Room))
	if out := capture(s.command("send", "--to", "telegram:"+v.Address.Chat, "blocked")); out.code != 1 || !strings.Contains(out.stderr, "blocked by the user") {
		t.Errorf("to a user who blocked the bot: %+v", out)
	}
	if status := s.status(); status.Running || status.Platforms[0].Failed != 1 || status.Platforms[0].Held != 1 || status.Platforms[0].LastHeard != nil {
		t.Errorf("%+v", status)
	}

	v.says("it waits for the gateway")
	if out := capture(s.command("gateway", "setup", "telegram")); out.code != 0 || !strings.Contains(out.stderr, "nobody is the owner") || server.Unconfirmed() != 1 {
		t.Errorf("%+v, with %d messages left", out, server.Unconfirmed())
	}
	s.variables = server.WrongSettings()
	if out := capture(s.command("gateway", "setup", "telegram")); out.code != 1 || !strings.Contains(out.stderr, "TELEGRAM_BOT_TOKEN") {
		t.Errorf("with a wrong token: %+v", out)
	}
}

func TestGatewaySetupInATerminal(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v, token := s.visitor(chattest.Private), server.Settings()["TELEGRAM_BOT_TOKEN"]
	s.ok("pairing", "list")
	address := s.machine.command("secrets", "set", "--plain", "TELEGRAM_API_URL")
	address.Stdin = strings.NewReader(s.variables["TELEGRAM_API_URL"])
	if out := capture(address); out.code != 0 {
		t.Fatal(out.stderr)
	}
	s.variables = nil

	screen := s.open("gateway", "setup")
	screen.await("Webhook", "1\r")
	screen.await("TELEGRAM_BOT_TOKEN: ", token+"\r")
	screen.await("TELEGRAM_OWNERS", v.User+"\r")
	screen.await("Telegram works", "")
	screen.exitsWell()

	s.variables = map[string]string{"WEBHOOK_REPLY_URL": "http://127.0.0.1:1/hooks/unguessable"}
	s.start()
	if second := capture(s.command("gateway", "run")); second.code != 1 || !strings.Contains(second.stderr, "already running") {
		t.Errorf("a second gateway: %+v", second)
	}
	if shown := v.asks("run: env; cat "+s.home+"/gateway.db", "^saw"); strings.Contains(v.transcript(), "SQLite") || strings.Contains(v.transcript(), "WEBHOOK") || strings.Contains(shown.Text, "TELEGRAM") {
		t.Errorf("a command saw:\n%s", v.transcript())
	}
	s.kill()
	if holders := filesHolding(t, token, s.home, s.user); len(holders) > 0 {
		t.Errorf("the token is in %v", holders)
	}
}
