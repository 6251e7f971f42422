package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram/telegramtest"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// stormMark is a message of the storm: its chat, its number, and with "run" a command that writes it down.
var stormMark = regexp.MustCompile(`chat(\d+)n(\d+)(run)?`)

// stormModel runs each new message's command once, and then names the messages of the turn.
func stormModel(t *testing.T) func(*mockapi.Request) mockapi.Reply {
	return func(r *mockapi.Request) mockapi.Reply {
		all := stormMark.FindAllStringSubmatch(string(r.Body), -1)
		if i := slices.IndexFunc(all, func(mark []string) bool { return mark[1] != all[0][1] }); i >= 0 {
			t.Errorf("one request holds %s and %s", all[0][0], all[i][0])
		}
		var marks []string
		ran := ""
		for _, message := range r.Messages {
			if message.Role == "user" && !strings.HasPrefix(message.Text, "[added while") {
				marks, ran = nil, ""
			}
			if message.Role == "user" {
				marks = append(marks, stormMark.FindString(message.Text))
			}
			for _, call := range message.Calls {
				ran += string(call.Args)
			}
		}
		for _, mark := range marks {
			if strings.HasSuffix(mark, "run") && !strings.Contains(ran, mark) {
				return shell("echo " + mark + " >> ran")
			}
		}
		return mockapi.Reply{Text: "answered " + strings.Join(marks, " ")}
	}
}

func TestGatewayInAStorm(t *testing.T) {
	t.Parallel()
	const chats, each, kills = 200, 10, 10
	server := telegramtest.New(t)
	s := newStation(t, server, stormModel(t))
	visitors := make([]*visitor, chats)
	for i := range visitors {
		visitors[i] = s.visitor(chattest.Private)
		s.variables["TELEGRAM_OWNERS"] += visitors[i].User + ","
	}
	server.SetPace(false) // its 30 posts a second would only make the test longer
	server.LimitEvery(150)

	// Chats write in bursts, so that some messages queue and some steer. Each kill comes while there is work in hand.
	random, sent := rand.New(rand.NewPCG(9, 9)), make([][]string, chats)
	for round := range kills {
		s.start()
		before := server.Calls("sendMessage")
		for left := chats * each / kills; left > 0; {
			i := random.IntN(chats)
			for burst := 1 + random.IntN(3); burst > 0 && left > 0 && len(sent[i]) < each; burst, left = burst-1, left-1 {
				mark := fmt.Sprintf("chat%dn%d", i, len(sent[i]))
				if random.IntN(4) == 0 {
					mark += "run"
				}
				sent[i] = append(sent[i], mark)
				visitors[i].says(mark)
			}
		}
		for _, posts := range []int{30, 100 + 6*round} {
			s.until("replies go out", func() bool { return server.Calls("sendMessage") >= before+posts })
			server.Drop()
		}
		s.kill()
	}
	s.start()

	var interrupted, repeats, commands int
	for i, v := range visitors {
		var told, answered []string
		settled := func() bool {
			told, answered = nil, nil
			for _, shown := range v.screen() {
				marks := stormMark.FindAllString(shown.Text, -1)
				if strings.HasPrefix(shown.Text, "answered") {
					told, answered = append(told, marks...), append(answered, marks...)
				} else if strings.HasPrefix(shown.Text, "I was interrupted") {
					told = append(told, marks...)
				}
			}
			return !slices.ContainsFunc(sent[i], func(mark string) bool { return !slices.Contains(told, mark) })
		}
		for deadline := time.Now().Add(3 * time.Minute); !settled(); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("chat %d sent %v, and got:\n%s", i, sent[i], v.transcript())
			}
		}
		// Telegram cannot tell a repeat, so a reply whose acknowledgement was cut off is posted again.
		var firsts []string
		for _, mark := range told {
			if !slices.Contains(firsts, mark) {
				firsts = append(firsts, mark)
			}
		}
		if repeats += len(told) - len(firsts); !slices.Equal(firsts, sent[i]) {
			t.Errorf("chat %d sent %v, and got:\n%s", i, sent[i], v.transcript())
		}
		written, _ := os.ReadFile(v.file("ran"))
		ran := strings.Fields(string(written))
		if due := slices.DeleteFunc(slices.Clone(sent[i]), func(mark string) bool {
			return !strings.HasSuffix(mark, "run") || !slices.Contains(answered, mark) && !slices.Contains(ran, mark)
		}); !slices.Equal(ran, due) {
			t.Errorf("chat %d ran %v, and should have run %v", i, ran, due)
		}
		commands += len(ran)
		interrupted += len(slices.DeleteFunc(firsts, func(mark string) bool { return slices.Contains(answered, mark) }))
	}
	t.Logf("%d messages: %d interrupted, %d named twice; %d commands ran; %d answers of 429", chats*each, interrupted, repeats, commands, server.Calls("429"))
	if interrupted == 0 || interrupted > chats*each/5 || repeats > chats*each/10 || server.Calls("429") == 0 {
		t.Error("the storm missed, or the gateway gave up on too much or repeated itself")
	}
}
