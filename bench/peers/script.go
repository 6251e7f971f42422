package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// A step is the time from the end of a reply to the next request.
type step struct {
	toFirstByte time.Duration // leaves out only the transfer of the body
	toLastByte  time.Duration
}

// A recording is what the scripted model saw of one run.
type recording struct {
	startup      time.Duration
	requestBytes int
	steps        []step
	memory       memory
}

// A script is the model for one run. It asks for a number of echoes, checks the
// output of each, and then ends the conversation.
type script struct {
	agent   agent
	echoes  int
	stocked bool                   // the first request must name one of the skills
	sample  func() (memory, error) // called at the last request, off the clock

	mu       sync.Mutex
	started  time.Time
	replied  time.Time
	asked    int
	finished bool
	err      error
	recording
}

// ServeHTTP stops the clock before it parses a request and starts it again only
// when the reply is ready to go, so that none of the mock's work is measured.
func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	firstByte := time.Now()
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	lastByte := time.Now()
	r.Body = io.NopCloser(body)

	s.mu.Lock()
	defer s.mu.Unlock()
	reply, inLoop := httptest.NewRecorder(), false
	mockapi.Handler(func(req *mockapi.Request) mockapi.Reply {
		if s.startup == 0 {
			s.startup = lastByte.Sub(s.started)
		}
		// Requests on the side, such as for a title, come without the shell tool.
		if inLoop = !s.finished && slices.Contains(req.Tools, s.agent.shellTool); !inLoop {
			return mockapi.Reply{Text: "Echoes"}
		}
		return s.next(req, step{firstByte.Sub(s.replied), lastByte.Sub(s.replied)})
	}).ServeHTTP(reply, r)

	if inLoop {
		runtime.GC() // now, rather than in competition with the agent
		s.replied = time.Now()
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (s *script) next(req *mockapi.Request, took step) mockapi.Reply {
	if s.asked == 0 {
		if s.requestBytes = len(req.Body); s.stocked && !stockedName.Match(req.Body) {
			s.err = errors.New("its first request names none of the skills, so it may not have read them")
		}
	} else {
		s.steps = append(s.steps, took)
		s.err = checkEcho(req, s.asked)
	}
	if s.err == nil && s.asked < s.echoes {
		s.asked++
		command, _ := echo(s.asked)
		args, _ := json.Marshal(map[string]string{s.agent.shellArg: command}) // strings always encode
		return mockapi.Reply{Calls: []mockapi.Call{{Name: s.agent.shellTool, Args: args}}}
	}
	if s.err == nil {
		s.memory, s.err = s.sample()
	}
	s.finished = true
	return mockapi.Reply{Text: "Done."}
}

// echo returns the nth command and its output. Only a shell makes one from the
// other, so an agent that quotes the command in a refusal does not pass.
func echo(n int) (command, output string) {
	return fmt.Sprintf("echo step-$((1000+%d))", n), fmt.Sprintf("step-%d", 1000+n)
}

// checkEcho also counts the results, because a history that was cut short would
// make late steps look cheap.
func checkEcho(req *mockapi.Request, n int) error {
	var results []string
	for _, m := range req.Messages {
		if m.Role == mockapi.RoleTool {
			results = append(results, m.Text)
		}
	}
	if len(results) != n {
		return fmt.Errorf("after %d echoes the history has %d results", n, len(results))
	}
	if _, want := echo(n); !strings.Contains(results[n-1], want) {
		return fmt.Errorf("echo %d did not run: its result is %q", n, results[n-1])
	}
	return nil
}

func (s *script) result() (recording, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && !s.finished {
		return recording{}, fmt.Errorf("it stopped after %d of %d echoes", len(s.steps), s.echoes)
	}
	return s.recording, s.err
}
