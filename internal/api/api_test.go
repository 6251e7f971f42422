package api

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
)

func TestOpenAPIDescribesExactlyTheRoutes(t *testing.T) {
	var document struct {
		Paths map[string]map[string]any `yaml:"paths"`
	}
	if err := yaml.Unmarshal(openAPI, &document); err != nil {
		t.Fatal(err)
	}
	type operation struct {
		Name any
		Open bool
	}
	described, served := map[string]operation{}, map[string]operation{}
	for path, item := range document.Paths {
		for method, value := range item {
			if fields, ok := value.(map[string]any); ok {
				described[strings.ToUpper(method)+" "+path] = operation{fields["operationId"], fields["security"] != nil}
			}
		}
	}
	for _, r := range new(Server).routes() {
		served[r.method+" "+r.path] = operation{r.name, r.isOpen()}
	}
	if diff := cmp.Diff(described, served); diff != "" {
		t.Errorf("-openapi.yaml +routes:\n%s", diff)
	}
}

func TestAStreamSaysWhenItsWordsNoLongerStand(t *testing.T) {
	entry := func(body journal.Body) agent.Event { return agent.Event{Entry: &journal.Entry{Body: body}} }
	marks := map[string]agent.Event{
		"CALL": entry(&journal.Call{}), "BACK": entry(&journal.Nudge{Reason: "claims"}), "CUT": entry(&journal.Nudge{Reason: "cut_off"}),
		"RESTART": {Delta: llm.Delta{Kind: llm.DeltaRestart}}, "THINK": {Delta: llm.Delta{Kind: llm.DeltaReasoning, Text: "hm"}},
	}
	for events, want := range map[string]string{
		"THINK \n\nan swer":        "answer",
		"CALL RESTART BACK answer": "answer",
		"ans CUT wer":              "answer",
		"look CALL CALL answer":    "look\n\nanswer",
		"wrong BACK CALL answer":   "wrong\n\n[Assay sent that answer back.]\n\nanswer",
		"an RESTART answer":        "an\n\n[That reply broke off, and starts again.]\n\nanswer",
		"look CALL":                "look\n\nanswer",
	} {
		var got string
		n := &narrator{show: func(piece string) { got += piece }}
		for word := range strings.SplitSeq(events, " ") {
			event, marked := marks[word]
			if !marked {
				event.Delta.Text = word
			}
			n.follow(event)
		}
		if n.conclude("answer"); got != want || n.all.String() != want {
			t.Errorf("%q gave %q, want %q", events, got, want)
		}
	}
}

func TestARunKeepsItsLatestEventsAndSaysWhatItDropped(t *testing.T) {
	r := newRun()
	for range 5 {
		r.show(strings.Repeat("x", maxEventBytes/3))
	}
	r.ended = time.Now()
	w := httptest.NewRecorder()
	if err := followRun(w, httptest.NewRequest(http.MethodGet, "/", nil), r); err != nil {
		t.Fatal(err)
	}
	if got := strings.ReplaceAll(w.Body.String(), "xx", ""); !strings.Contains(got, `"count":3}`+"\n\nid: 4\n") || strings.Count(got, "message.delta") != 2 {
		t.Errorf("it sent:\n%s", got)
	}
}

func TestOnlyRunsThatHaveEndedAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var store runStore
		add := func(bytes int) *run {
			time.Sleep(time.Second)
			r := newRun()
			r.ended, r.bytes = time.Now(), bytes
			store.add(r)
			return r
		}
		live := newRun()
		store.add(live)
		first, second := add(0), add(1)
		for range maxEndedRuns - 1 {
			add(0)
		}
		if store.find(first.id) != nil || store.find(second.id) == nil {
			t.Error("the limit on their number did not drop just the oldest")
		}
		small, large := add(1), add(maxEndedBytes)
		if store.find(small.id) != nil || store.find(large.id) == nil {
			t.Error("the limit on their size did not drop the older")
		}
		time.Sleep(endedRunTime + time.Second)
		if store.find(live.id) == nil || len(store.runs) != 1 {
			t.Errorf("after an hour %d are kept", len(store.runs))
		}
	})
}

func TestApprovalsAreAnsweredOneByOneOrExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRun()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var (
			answers  [2]tool.Answer
			failures [2]error
		)
		for i := range answers {
			go func() { answers[i], failures[i] = r.ask(ctx, app.Approval{}) }()
			synctest.Wait()
		}
		if result, err := r.resolve(resolution{}, tool.Once, false); err != nil || result.Resolved != 1 || r.snapshot().Status != runWaiting {
			t.Errorf("one answer gave %+v, %v", result, err)
		}
		time.Sleep(2 * time.Minute)
		synctest.Wait()
		if answers != [2]tool.Answer{tool.Once, tool.No} || !errors.Is(failures[1], context.DeadlineExceeded) || r.snapshot().LastEvent != "approval.expired" {
			t.Errorf("the calls got %v, %v", answers, failures)
		}
		if _, err := r.resolve(resolution{}, tool.Once, true); err == nil {
			t.Error("a call that had expired was approved")
		}
	})
}

func TestASilentStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := httptest.NewRecorder()
		stream := openStream(w, func() { t.Error("the client was taken for gone") })
		time.Sleep(2*keepAliveTime + time.Second)
		stream.close()
		time.Sleep(time.Hour)
		if got := w.Body.String(); got != ": keepalive\n\n: keepalive\n\n" {
			t.Errorf("it sent %q", got)
		}
	})
}
