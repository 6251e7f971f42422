package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// served is `assay serve` on a scratch home. Every answer that passes through it is held to the OpenAPI file that it serves.
type served struct {
	*machine
	cmd                 *exec.Cmd
	url, key, workspace string
	spec                gjson.Result
	schemas             sync.Map

	mu   sync.Mutex
	seen []*mockapi.Request
}

// obey is a model that does as the last line of the user's latest message says.
func obey(request *mockapi.Request) mockapi.Reply {
	var order string
	for _, message := range request.Messages {
		if message.Role == "user" && !strings.HasPrefix(message.Text, "[assay]") {
			order = message.Text[strings.LastIndex(message.Text, "\n")+1:]
		}
	}
	verb, rest, _ := strings.Cut(strings.TrimPrefix(order, "[added while you were working] "), " ")
	switch latest := last(request); {
	case verb == "loop":
		return shell("echo " + strings.Repeat("x", len(request.Messages)))
	case latest.Role == "tool" && verb != "json":
		return mockapi.Reply{Text: "It gave: " + latest.Text}
	case verb == "run":
		reply := shell(rest)
		reply.Text = "Let me see."
		return reply
	case verb == "json" && latest.Role == "tool":
		return mockapi.Reply{Text: "This is not JSON."}
	case verb == "json" && strings.HasPrefix(latest.Text, "[assay]"):
		return mockapi.Reply{Text: "```json\n" + rest + "\n```"}
	case verb == "json":
		reply := shell("echo looked")
		reply.Text = "First {a look}."
		return reply
	case verb == "hang":
		return mockapi.Reply{Text: "I am thinking about it for a long while. ", Hang: true}
	case verb == "fail":
		return mockapi.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"the provider is unwell"}}`}
	}
	return mockapi.Reply{Text: rest, InputTokens: 100, OutputTokens: 7}
}

func newServed(t *testing.T) *served {
	s := &served{}
	s.machine = newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen = append(s.seen, request)
		return obey(request)
	})
	return s
}

func serve(t *testing.T, flags ...string) *served {
	t.Parallel()
	s := newServed(t)
	s.start(nil, flags...)
	return s
}

func (s *served) start(env []string, flags ...string) {
	s.Helper()
	cmd, key := s.command(append([]string{"serve", "--json", "--listen", "127.0.0.1:0"}, flags...)...), s.command("serve", "key")
	cmd.Env, key.Env = append(cmd.Env, env...), append(key.Env, env...)
	log, err := os.Create(filepath.Join(s.TempDir(), "log"))
	s.must(err)
	defer log.Close()
	cmd.Stderr = log
	out, err := cmd.StdoutPipe()
	s.must(cmp.Or(err, cmd.Start()))
	s.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	var serving struct{ URL, Workspace string }
	if err := json.NewDecoder(out).Decode(&serving); err != nil {
		said, _ := os.ReadFile(log.Name())
		s.Fatalf("the server did not start: %v\n%s", err, said)
	}
	s.cmd, s.url, s.workspace = cmd, strings.TrimSuffix(serving.URL, "/v1"), serving.Workspace
	s.key = strings.TrimSpace(capture(key).stdout)

	var document any
	response := s.open(s.Context(), "GET /openapi.yaml", "")
	defer response.Body.Close()
	s.must(yaml.NewDecoder(response.Body).Decode(&document))
	s.spec = gjson.Parse(toJSON(document))
}

func (s *served) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *served) terminate() {
	s.Helper()
	s.must(cmp.Or(s.cmd.Process.Signal(syscall.SIGTERM), s.cmd.Wait()))
}

// modelSaw is the model's latest request, as text.
func (s *served) modelSaw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return describeRequest(s.seen[len(s.seen)-1])
}

func (s *served) modelCalls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.seen)
}

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// open sends a request. headers are names and values in turn.
func (s *served) open(ctx context.Context, route, body string, headers ...string) *http.Response {
	s.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+s.key)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	return response
}

// apiAnswer is an answer: its JSON, or its events as a list.
type apiAnswer struct {
	gjson.Result
	t      *testing.T
	status int
	header http.Header
	ids    []string // of the events
}

func (s *served) ask(route, body string, headers ...string) apiAnswer {
	s.Helper()
	response := s.open(s.Context(), route, body, headers...)
	defer response.Body.Close()
	return s.receive(response)
}

func (s *served) receive(response *http.Response) apiAnswer {
	s.Helper()
	answer := apiAnswer{t: s.T, status: response.StatusCode, header: response.Header}
	data, err := io.ReadAll(response.Body)
	s.must(err)
	if response.Header.Get("Content-Type") != "text/event-stream" {
		if answer.Result = gjson.ParseBytes(data); len(data) > 0 {
			s.conforms(response, "schema", answer.Raw)
		}
		return answer
	}
	var events []string
	for line := range strings.Lines(string(data)) {
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ": "); {
		case field == "id":
			answer.ids = append(answer.ids, value)
		case value == "[DONE]":
			events = append(events, `"[DONE]"`)
		case field == "data":
			s.conforms(response, "x-data", value)
			events = append(events, value)
		}
	}
	answer.Result = gjson.Parse("[" + strings.Join(events, ",") + "]")
	return answer
}

func (s *served) conforms(response *http.Response, key, data string) {
	s.Helper()
	described := s.spec.Get("components.responses.Error")
	if response.StatusCode < 400 {
		for path, operations := range s.spec.Get("paths").Map() {
			if regexp.MustCompile("^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "[^/]+") + "$").MatchString(response.Request.URL.Path) {
				described = operations.Get(strings.ToLower(response.Request.Method) + ".responses." + response.Status[:3])
			}
		}
	}
	source := described.Get("content." + response.Header.Get("Content-Type") + "." + key).Raw
	if source == "" {
		s.Fatalf("openapi.yaml does not describe %s from %s", response.Status, response.Request.URL.Path)
	}
	resolved, known := s.schemas.Load(source)
	if !known {
		whole := `{"allOf":[` + source + `],"$defs":` + s.spec.Get("components.schemas").Raw + `}`
		schema := decode[jsonschema.Schema](s.T, strings.ReplaceAll(whole, "#/components/schemas/", "#/$defs/"))
		var err error
		resolved, err = schema.Resolve(nil)
		s.must(err)
		s.schemas.Store(source, resolved)
	}
	if err := resolved.(*jsonschema.Resolved).Validate(decode[any](s.T, data)); err != nil {
		s.Errorf("%s does not fit openapi.yaml: %v\n%s", response.Request.URL.Path, err, data)
	}
}

// is checks the status, and the values at some paths: each path is followed by its value.
func (a apiAnswer) is(status int, values ...string) apiAnswer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("status %d, want %d: %s", a.status, status, a.Raw)
	}
	for i := 0; i < len(values); i += 2 {
		if got := a.Get(values[i]).String(); got != values[i+1] {
			a.t.Errorf("%s is %q, want %q in\n%s", values[i], got, values[i+1], a.Raw)
		}
	}
	return a
}

func (a apiAnswer) joined(path string) (all string) {
	for _, piece := range a.Get(path).Array() {
		all += piece.String()
	}
	return all
}

func (a apiAnswer) session() string { return a.header.Get("X-Hermes-Session-Id") }

// chatBody is a request with more fields, and with messages that are written "role: text".
func chatBody(more string, lines ...string) string {
	var messages []map[string]string
	for _, line := range lines {
		role, said, _ := strings.Cut(line, ": ")
		messages = append(messages, map[string]string{"role": role, "content": said})
	}
	return `{` + more + `"model":"assay","messages":` + toJSON(messages) + `}`
}

func (s *served) chat(more string, lines ...string) apiAnswer {
	s.Helper()
	return s.ask("POST /v1/chat/completions", chatBody(more, lines...))
}

// hanging opens a stream, and returns once the model has said something in it.
func (s *served) hanging(ctx context.Context, headers ...string) *http.Response {
	s.Helper()
	response := s.open(ctx, "POST /v1/chat/completions", chatBody(`"stream":true,`, "user: hang"), headers...)
	lines := bufio.NewReader(response.Body)
	for line := ""; !strings.Contains(line, `"content":"I`); {
		var err error
		line, err = lines.ReadString('\n')
		s.must(err)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{lines, response.Body}
	return response
}

func (s *served) wantIn(what, whole string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(whole, part) {
			s.Errorf("%s lacks %q:\n%s", what, part, whole)
		}
	}
}
