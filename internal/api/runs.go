package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/tool"
)

const maxListeners = 16 // to one run

type runRequest struct {
	settings
	Input          input     `json:"input"`
	Instructions   string    `json:"instructions"`
	SessionID      string    `json:"session_id"`
	Previous       string    `json:"previous_response_id"`
	History        []message `json:"conversation_history"`
	ResponseFormat *format   `json:"response_format"`
}

func (s *Server) parseRun(started *run) parser {
	return func(w http.ResponseWriter, r *http.Request) (request app.APIRequest, notices []string, err error) {
		var body runRequest
		fields, err := readJSON(w, r, maxBodyBytes, &body)
		if len(body.History) > 0 {
			body.Previous = "" // as in Hermes, the client's own copy comes first
		}
		if err == nil && len(body.Input) == 0 {
			err = invalid("input", "it is missing.")
		}
		if err == nil {
			request, err = s.readInput(append(body.History, body.Input...), body.Instructions, body.Previous)
		}
		if err == nil {
			err = body.apply(r, body.SessionID, &request.Thread)
		}
		if err == nil {
			request.Schema, err = body.ResponseFormat.compile("response_format")
		}
		if body.Previous != "" {
			request.Thread.Session = ""
		}
		request.Thread.Resent, request.Steering, request.Approve = body.Previous == "", started.takeSteers, started.ask
		return request, unheeded(r, fields, "input instructions session_id previous_response_id conversation_history response_format"), err
	}
}

// runReceipt answers a request that starts or stops a run.
type runReceipt struct {
	RunID     string `json:"run_id"`
	Status    string `json:"status"`
	SessionID string `json:"session_id,omitempty"`
}

func (s *Server) startRun(w http.ResponseWriter, r *http.Request) error {
	started := newRun()
	x, err := s.begin(context.WithoutCancel(r.Context()), w, r, s.parseRun(started))
	if err != nil {
		return err
	}
	started.stop, started.state.SessionID = x.stop, x.session
	s.runs.add(started)
	go started.perform(x)
	writeJSON(w, http.StatusAccepted, runReceipt{started.id, "started", x.session})
	return nil
}

func (s *Server) withRun(handle func(http.ResponseWriter, *http.Request, *run) error) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		found := s.runs.find(r.PathValue("run_id"))
		if found == nil {
			return refuse(http.StatusNotFound, "run_not_found", "There is no such run. One that has ended is kept for at most an hour, and not past a restart; `assay sessions list` shows its conversation.")
		}
		return handle(w, r, found)
	}
}

func getRun(w http.ResponseWriter, _ *http.Request, found *run) error {
	writeJSON(w, http.StatusOK, found.snapshot())
	return nil
}

func followRun(w http.ResponseWriter, r *http.Request, found *run) error {
	after, err := strconv.Atoi(cmp.Or(r.Header.Get("Last-Event-ID"), "0"))
	if err != nil || after < 0 {
		return invalid("Last-Event-ID", "it must be the id of an event, which is a number.")
	}
	if !found.listen(+1) {
		return refuse(http.StatusTooManyRequests, "too_many_listeners", "%d clients follow this run, which is the limit.", maxListeners)
	}
	defer found.listen(-1)
	ctx, gone := context.WithCancel(r.Context())
	defer gone()
	stream := openStream(w, gone)
	defer stream.close()
	for {
		events, first, more := found.since(after)
		if first-1 > after {
			stream.send("", found.event("events.dropped", struct {
				Count int `json:"count"`
			}{first - 1 - after}))
		}
		for i, event := range events {
			stream.send(fmt.Sprintf("id: %d\n", first+i), event)
		}
		if after = first + len(events) - 1; more == nil {
			return nil
		}
		select {
		case <-more:
		case <-ctx.Done():
			return nil
		}
	}
}

// listen counts a client in or out, and reports whether there is room.
func (r *run) listen(change int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listeners+change > maxListeners {
		return false
	}
	r.listeners += change
	return true
}

func approveRun(w http.ResponseWriter, r *http.Request, found *run) error {
	var body struct {
		Choice     string `json:"choice"`
		RequestID  string `json:"request_id"`
		All        bool   `json:"all"`
		ResolveAll bool   `json:"resolve_all"`
	}
	if _, err := readJSON(w, r, maxControlBytes, &body); err != nil {
		return err
	}
	choice := strings.ToLower(strings.TrimSpace(body.Choice))
	if choice == "approve" || choice == "approved" || choice == "allow" {
		choice = "once"
	}
	answer, known := map[string]tool.Answer{"once": tool.Once, "session": tool.ForConversation, "always": tool.Always, "deny": tool.No}[choice]
	if !known {
		return refuse(http.StatusBadRequest, "invalid_approval_choice", "choice: it must be once, session, always or deny.").of("choice")
	}
	result, err := found.resolve(resolution{Choice: choice, RequestID: body.RequestID}, answer, body.All || body.ResolveAll)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, struct {
		Object string `json:"object"`
		RunID  string `json:"run_id"`
		resolution
	}{"hermes.run.approval_response", found.id, result})
	return nil
}

func steerRun(w http.ResponseWriter, r *http.Request, found *run) error {
	var body struct {
		Input   string `json:"input"`
		Message string `json:"message"`
		Text    string `json:"text"`
	}
	if _, err := readJSON(w, r, maxControlBytes, &body); err != nil {
		return err
	}
	words := strings.TrimSpace(cmp.Or(body.Input, body.Message, body.Text))
	if words == "" {
		return refuse(http.StatusBadRequest, "invalid_steer_input", "input: there is nothing to tell the run.").of("input")
	}
	if err := found.steer(words); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, struct {
		Object   string `json:"object"`
		RunID    string `json:"run_id"`
		Accepted bool   `json:"accepted"`
	}{"hermes.run.steer", found.id, true})
	return nil
}

func stopRun(w http.ResponseWriter, r *http.Request, found *run) error {
	if !found.halt() {
		return getRun(w, r, found)
	}
	writeJSON(w, http.StatusOK, runReceipt{RunID: found.id, Status: runStopping})
	return nil
}
