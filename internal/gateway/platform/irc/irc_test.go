package irc

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircmsg"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/irc/irctest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return irctest.New(t) })
}

// newBot opens the adapter with pairs of a variable and its value on top of the rig's.
func newBot(t *testing.T, pairs ...string) (*chattest.Bot, *irctest.Rig) {
	t.Parallel()
	rig := irctest.New(t)
	bot, settings := chattest.NewBot(t, Platform(), rig), rig.Settings()
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = pair[1]
	}
	bot.Open(settings)
	return bot, rig
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectFault(t *testing.T, err error, want chat.Fault, words string) {
	t.Helper()
	if fault, _ := chat.FaultOf(err); err == nil || fault != want || !strings.Contains(err.Error(), words) {
		t.Errorf("got fault %d (%v), want %d with %q", fault, err, want, words)
	}
}

func plainPort(t *testing.T) string {
	_, port, _ := net.SplitHostPort(chattest.Server(t, "ASSAY_TEST_IRC_PLAIN"))
	return port
}

// withoutAccountTag relays to the server, and keeps that capability out of its list.
func withoutAccountTag(t *testing.T) (port string) {
	address := chattest.Server(t, "ASSAY_TEST_IRC_PLAIN")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		for lines := bufio.NewScanner(server); lines.Scan(); {
			fmt.Fprint(client, strings.ReplaceAll(lines.Text(), "account-tag", "other")+"\r\n")
		}
	}()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port
}

func TestANickIsNoIdentity(t *testing.T) {
	for _, way := range []string{"account-tag", "WHOIS"} {
		t.Run(way, func(t *testing.T) {
			var pairs []string
			if way == "WHOIS" {
				pairs = []string{"IRC_USE_TLS", "false", "IRC_PORT", withoutAccountTag(t)}
			}
			bot, rig := newBot(t, pairs...)
			room := bot.Listen(chattest.Private)
			if tagged := bot.Adapter.(*adapter).live.Load().accountTag; tagged != (way != "WHOIS") {
				t.Fatalf("account-tag is %t", tagged)
			}
			to, owner, away := bot.Inbox.Events()[0].Address, rig.User(room), irctest.NewName()
			check(t, owner.Do(away, "NICK "+away))
			other, err := rig.Connect(room.User)
			check(t, err)
			check(t, other.Do(accountHint, "PRIVMSG "+rig.Nick+" :it is me"))
			_, err = bot.Try(chat.Outgoing{Address: to, Text: "for the owner"})
			expectFault(t, err, chat.Closed, room.User)

			bot.Say(room, chattest.Said{Text: "under another nick"})
			if got := bot.Hear("under another nick"); got.Sender != (chat.Sender{ID: room.User, Name: away}) || got.Address.Chat != room.User {
				t.Errorf("got %+v, want the account %s", got, room.User)
			}
			bot.Send(chat.Outgoing{Address: to, Text: "for the owner"})
			bot.See(room, "for the owner")
			if heard := fmt.Sprint(bot.Inbox.Events()); strings.Contains(heard, "it is me") || len(other.Heard("PRIVMSG")) > 0 {
				t.Errorf("the nick's new holder was heard or answered: %s", heard)
			}
		})
	}
}

func TestTrustedNicks(t *testing.T) {
	bot, rig := newBot(t, "IRC_TRUST_NICKS", "true", "IRC_NICKSERV_PASSWORD", "")
	bot.Listen(chattest.Private)
	nick := irctest.NewName()
	user, err := rig.Connect(strings.ToUpper(nick))
	check(t, err)
	check(t, user.Do("PONG", "PRIVMSG "+rig.Nick+" :no account", "PING x"))
	got := bot.Hear("no account")
	if got.Sender.ID != nick {
		t.Errorf("got %+v", got)
	}
	bot.Send(chat.Outgoing{Address: got.Address, Text: "hello"})
	check(t, user.Do("ERROR", "QUIT"))
	_, err = bot.Try(chat.Outgoing{Address: got.Address, Text: "gone"})
	expectFault(t, err, chat.Closed, nick)
	for _, target := range []string{"a,b", "$*", "a\r\nQUIT", "#a b", ""} {
		_, err = bot.Try(chat.Outgoing{Address: chat.Address{Chat: target}, Text: "x"})
		expectFault(t, err, chat.Refused, "no nick or channel")
	}
}

// The plain port holds 2,560 bytes unread, and closes a connection that sends more.
func TestManySendsAreNoFlood(t *testing.T) {
	bot, _ := newBot(t, "IRC_USE_TLS", "false", "IRC_PORT", plainPort(t))
	room := bot.Listen(chattest.Group)
	var sends sync.WaitGroup
	for range 10 {
		sends.Go(func() {
			if _, err := bot.Adapter.Send(t.Context(), chat.Outgoing{Address: room.Address, Text: strings.Repeat("x", maxText*maxLines)}); err != nil {
				t.Error(err)
			}
		})
	}
	sends.Wait()
	bot.Send(chat.Outgoing{Address: room.Address, Text: "!op someone"})
	if all := bot.See(room, "op someone"); len(all) != 10*maxLines+1 || all[len(all)-1].Text[0] == '!' {
		t.Errorf("the user sees %d lines, the last being %q", len(all), all[len(all)-1].Text)
	}
}

func TestATakenNickAndAKick(t *testing.T) {
	bot, rig := newBot(t)
	holder, err := rig.Connect(rig.Nick)
	check(t, err)
	check(t, holder.Do(" 366 ", "JOIN "+rig.Channel))
	bot.Start()
	chattest.Eventually(t, "the bot to join", func() bool { return bot.Inbox.TimesHeard() > 0 })
	check(t, holder.Do("KICK", "KICK "+rig.Channel+" "+rig.Nick+"_"))
	_, err = bot.Try(chat.Outgoing{Address: chat.Address{Chat: rig.Channel}, Text: "hello"})
	expectFault(t, err, chat.Refused, "IRC_CHANNEL")

	bot.Stop()
	check(t, holder.Do("+i", "MODE "+rig.Channel+" +i"))
	bot.Start()
	expectFault(t, bot.Ended(), chat.Denied, "cannot join "+rig.Channel)
}

func TestAnUnknownCertificate(t *testing.T) {
	bot, _ := newBot(t, "IRC_CA_FILE", "")
	bot.Start()
	expectFault(t, bot.Ended(), chat.Passing, "IRC_CA_FILE")
}

func TestBadSettings(t *testing.T) {
	for variable, value := range map[string]string{
		"IRC_SERVER": "irc.test:6697", "IRC_PORT": "tls", "IRC_USE_TLS": "maybe", "IRC_NICKNAME": "my bot", "IRC_CHANNEL": "ops",
	} {
		settings := map[string]string{"IRC_SERVER": "irc.test", "IRC_NICKNAME": "bot", variable: value}
		_, err := open(func(name string) string { return settings[name] })
		expectFault(t, err, chat.Passing, variable)
	}
}

func TestLines(t *testing.T) {
	if got, want := lines("\x01DCC SEND x\x01\rQUIT\x00\n\n**b** \x03\u0085"), []string{"DCC SEND x", "QUIT", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	long := strings.Repeat("é漢😀", 200)
	all := lines(long)
	for _, line := range all {
		relayed := fmt.Sprintf(":%33s!%11s@%64s PRIVMSG %64s :%s\r\n", "", "", "", "", inert+line)
		if len(relayed) > 512 || !utf8.ValidString(line) {
			t.Errorf("%d bytes: %q", len(relayed), line)
		}
	}
	if strings.Join(all, "") != long {
		t.Error("text was lost")
	}
}

func TestTranslate(t *testing.T) {
	for line, want := range map[string]string{
		":a!u@h PRIVMSG BOT :\x02bold\x02 \x0304,12red\x03": "bold red",
		":a!u@h PRIVMSG bot :caf\xe9":                       "café",
		":a!u@h PRIVMSG bot :\x01ACTION waves\x01":          "waves",
		":a!u@h PRIVMSG #Ops :Bot, /new":                    "#ops mention /new",
		":a!u@h PRIVMSG #ops :ask bot?":                     "#ops mention ask bot?",
		":a!u@h PRIVMSG #ops :bottle: robot":                "#ops bottle: robot",
		":a!u@h PRIVMSG bot :\x01VERSION\x01":               "",
		":a!u@h NOTICE bot :hi":                             "",
		":a!u@h PRIVMSG @#ops :to the operators":            "",
		":irc.test PRIVMSG bot :hi":                         "",
		":bot!u@h PRIVMSG #ops :an echo":                    "",
		"@batch=1 :a!u@h PRIVMSG #ops :bot: history":        "",
		":a!u@h PRIVMSG":                                    "",
	} {
		m, err := ircmsg.ParseLine(line)
		check(t, err)
		got := ""
		if message := translate(m, "bot"); message != nil {
			if got = message.Address.Chat; message.Mentioned {
				got += " mention"
			}
			got = strings.TrimSpace(got + " " + message.Text)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
