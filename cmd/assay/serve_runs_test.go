package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// startRun returns the path of a new run.
func (s *served) startRun(body string) string {
	s.Helper()
	return "/v1/runs/" + s.ask("POST /v1/runs", body).is(202, "status", "started").Get("run_id").String()
}

func (s *served) awaitRun(run, path, value string) (state apiAnswer) {
	s.Helper()
	s.eventually(path+" is "+value, func() bool {
		state = s.ask("GET "+run, "")
		return state.Get(path).String() == value
	})
	return state
}

func TestServeRunsWaitForApproval(t *testing.T) {
	s := serve(t)
	const order = "run rm -rf ../precious"
	precious := filepath.Join(s.workspace, "../precious/file")
	s.write(precious, "")
	s.wantIn("the notices", s.chat("", "user: "+order).is(200).Get("assay.notices").Raw, "there is nobody to ask")

	run := s.startRun(`{"input":"` + order + `"}`)
	s.awaitRun(run, "status", "waiting_for_approval").is(200, "approval.command", "rm -rf ../precious")
	s.ask("POST "+run+"/approval", `{"choice":"maybe"}`).is(400, "error.code", "invalid_approval_choice")
	s.ask("POST "+run+"/approval", `{"choice":"once","request_id":"another"}`).is(409, "error.code", "approval_not_pending")
	s.ask("POST "+run+"/approval", `{"choice":"deny"}`).is(200, "resolved", "1")
	s.ask("GET "+run+"/events", "").is(200, `#(event=="tool.completed").status`, "refused",
		`#(event!="message.delta")#.event`, `["tool.started","approval.request","approval.responded","tool.completed","run.completed"]`)
	s.ask("POST "+run+"/approval", `{"choice":"once"}`).is(409)
	if _, err := os.Stat(precious); err != nil {
		t.Errorf("a call that was denied ran: %v", err)
	}

	const harmless = `{"session_id":"mine","input":"run git push --force nowhere; echo ran-$((1+1))"}`
	run = s.startRun(harmless)
	id := s.awaitRun(run, "status", "waiting_for_approval").Get("approval.request_id").Raw
	s.ask("POST "+run+"/approval", `{"choice":"session","request_id":`+id+`}`).is(200, "choice", "session")
	s.wantIn("the output", s.awaitRun(run, "status", "completed").Get("output").String(), "ran-2")
	s.wantIn("the second output", s.awaitRun(s.startRun(harmless), "status", "completed").Get("output").String(), "ran-2")
}

func TestServeRunsAreSteeredResumedAndStopped(t *testing.T) {
	s := serve(t)
	run := s.startRun(`{"input":"run until test -f go; do sleep 0.02; done"}`)
	s.awaitRun(run, "last_event", "tool.started")
	s.must(s.open(t.Context(), "GET "+run+"/events", "").Body.Close()) // a listener that leaves stops nothing
	s.ask("POST "+run+"/steer", `{"input":" "}`).is(400, "error.code", "invalid_steer_input")
	s.ask("POST "+run+"/steer", `{"input":"say steered"}`).is(200, "accepted", "true")
	s.write(filepath.Join(s.workspace, "go"), "")
	all := s.ask("GET "+run+"/events", "").is(200, "@reverse.0.output", "steered", "@reverse.0.pending_steer", "")
	rest := s.ask("GET "+run+"/events", "", "Last-Event-ID", all.ids[1]).is(200, "0", all.Get("2").Raw)
	if strings.Join(rest.ids, " ") != strings.Join(all.ids[2:], " ") {
		t.Errorf("of %v it resumed with %v", all.ids, rest.ids)
	}
	s.ask("GET "+run+"/events", "", "Last-Event-ID", "999999").is(200, "#", "0")
	s.ask("POST "+run+"/steer", `{"input":"say more"}`).is(409, "error.code", "run_not_accepting_steer")
	s.ask("POST "+run+"/stop", "").is(200, "status", "completed")

	run = s.startRun(`{"input":"hang"}`)
	s.awaitRun(run, "last_event", "message.delta")
	s.ask("POST "+run+"/steer", `{"message":"too late"}`).is(200)
	s.ask("POST "+run+"/stop", "").is(200, "status", "stopping")
	s.awaitRun(run, "status", "cancelled").is(200, "pending_steer", "too late")
	s.ask("GET /v1/runs/run_unknown", "").is(404, "error.code", "run_not_found")
}
