package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// scriptedAPI serves a queue of replies for each model name. Scripts use it through:
//
//	model config [WIRE]   write a config.toml whose model is "main", with reflection and the user model off
//	model queue NAME FILE replace NAME's replies with those in $WORK/FILE, one a line
//	model request NAME N  print NAME's Nth request as text; -1 is the last
//	model body NAME N     print it as it was sent
//	model count NAME N    NAME has had N requests since it was last queued
//	model extends NAME    each of NAME's requests extends the one before
//
// A reply is `say TEXT`, `call TOOL JSON` (several joined by " ;; "),
// `status CODE BODY` or `hang TEXT`. With `always ` in front it repeats for ever.
type scriptedAPI struct {
	*httptest.Server

	mu       sync.Mutex
	queues   map[string][]string
	requests map[string][]*mockapi.Request
	queuedAt map[string]int
}

type scriptedAPIKey struct{}

func newScriptedAPI() *scriptedAPI {
	api := &scriptedAPI{queues: map[string][]string{}, requests: map[string][]*mockapi.Request{}, queuedAt: map[string]int{}}
	api.Server = httptest.NewServer(mockapi.Handler(api.respond))
	return api
}

func (api *scriptedAPI) respond(request *mockapi.Request) mockapi.Reply {
	api.mu.Lock()
	defer api.mu.Unlock()
	api.requests[request.Model] = append(api.requests[request.Model], request)
	queue := api.queues[request.Model]
	if len(queue) == 0 {
		return mockapi.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"the script has no more replies"}}`}
	}
	line, repeats := strings.CutPrefix(queue[0], "always ")
	if !repeats {
		api.queues[request.Model] = queue[1:]
	}
	return parseReply(line)
}

func parseReply(line string) (reply mockapi.Reply) {
	for part := range strings.SplitSeq(line, " ;; ") {
		verb, rest, _ := strings.Cut(part, " ")
		first, more, _ := strings.Cut(rest, " ")
		switch verb {
		case "say", "hang":
			reply.Text, reply.Hang = strings.NewReplacer(`\n`, "\n", `\e`, "\x1b").Replace(rest), verb == "hang"
		case "think":
			reply.Reasoning = rest
		case "call":
			reply.Calls = append(reply.Calls, mockapi.Call{Name: first, Args: json.RawMessage(more)})
		case "status":
			reply.Status, _ = strconv.Atoi(first)
			reply.Body = more
		default:
			panic("unknown reply: " + part)
		}
	}
	return reply
}

func configFor(url, wire string) string {
	return fmt.Sprintf("[model]\nprovider = \"custom\"\nname = \"main\"\nbase_url = %q\nwire = %q\n\n[memory]\nskill_generation = false\nuser_modeling = false\n\n[sandbox]\nenabled = %t\n",
		url+"/v1", wire, sandboxHolds())
}

func modelCommand(ts *testscript.TestScript, _ bool, args []string) {
	api := ts.Value(scriptedAPIKey{}).(*scriptedAPI)
	api.mu.Lock()
	defer api.mu.Unlock()
	if args[0] == "config" {
		ts.Check(os.MkdirAll(ts.Getenv("ASSAY_HOME"), 0o700))
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("ASSAY_HOME"), "config.toml"), []byte(configFor(api.URL, append(args, "chat")[1])), 0o600))
		return
	}
	name := args[1]
	requests := api.requests[name][api.queuedAt[name]:]
	switch args[0] {
	case "queue":
		api.queues[name] = strings.Split(strings.TrimSpace(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[2]))), "\n")
		api.queuedAt[name] = len(api.requests[name])
	case "count":
		if strconv.Itoa(len(requests)) != args[2] {
			ts.Fatalf("%s had %d requests, want %s", name, len(requests), args[2])
		}
	case "extends":
		all := api.requests[name]
		if len(all) < 2 {
			ts.Fatalf("%s had %d requests, so there is nothing to compare", name, len(all))
		}
		for i := 1; i < len(all); i++ {
			ts.Check(mockapi.Extends(all[i-1], all[i]))
		}
	case "request", "body":
		n, err := strconv.Atoi(args[2])
		ts.Check(err)
		if n < 0 {
			n += len(requests) + 1
		}
		if n < 1 || n > len(requests) {
			ts.Fatalf("%s had only %d requests", name, len(requests))
		}
		if args[0] == "body" {
			fmt.Fprintf(ts.Stdout(), "%s\n", requests[n-1].Body)
		} else {
			fmt.Fprint(ts.Stdout(), describeRequest(requests[n-1]))
		}
	default:
		ts.Fatalf("unknown verb %q", args[0])
	}
}

func describeRequest(request *mockapi.Request) string {
	var b strings.Builder
	fmt.Fprintf(&b, "authorization: %s\ntools: %s\nsystem: %s\n", request.Header.Get("Authorization"), strings.Join(request.Tools, " "), request.System)
	for _, message := range request.Messages {
		fmt.Fprintf(&b, "%s: %s\n", message.Role, message.Text)
		if message.Images > 0 {
			fmt.Fprintf(&b, "images: %d\n", message.Images)
		}
		for _, call := range message.Calls {
			fmt.Fprintf(&b, "call: %s %s\n", call.Name, call.Args)
		}
	}
	return b.String()
}
