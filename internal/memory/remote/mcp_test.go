package remote

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/tool/mcp"
)

var owner, guest = Person{"owner", true}, Person{ID: "person-1"}

func memoryServer(t *testing.T) *mcp.Client {
	path, err := exec.LookPath("mcp-server-memory")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("needs mcp-server-memory, from npm's @modelcontextprotocol/server-memory")
	}
	client := mcp.New(mcp.Server{Command: path, Env: []string{"PATH=" + os.Getenv("PATH"), "MEMORY_FILE_PATH=" + filepath.Join(t.TempDir(), "memory.jsonl")}})
	t.Cleanup(client.Close)
	return client
}

func TestGraphOnTheReferenceServer(t *testing.T) {
	g, ctx := Graph{memoryServer(t)}, t.Context()
	must(callTool(ctx, g.Client, "create_entities", entities{[]entity{{"Kiln", "tool", []string{"Fires teapots"}}}}))
	turn := Turn{Who: owner, Conversation: "c1", ID: "1", Request: "My teapot is blue", Answer: "Noted."}
	err := errors.Join(g.Check(ctx), g.Record(ctx, turn), g.Record(ctx, turn),
		g.Record(ctx, Turn{Who: owner, Conversation: "c11", ID: "2", Request: "My bicycle is green"}),
		g.Record(ctx, Turn{Who: guest, Conversation: "c2", ID: "3", Request: "My teapot is red"}))
	if err != nil {
		t.Fatal(err)
	}
	const question = "Assay, which colour is my teapot?"
	if got := must(g.Recall(ctx, owner, question)); strings.Count(got, "blue") != 1 || !strings.Contains(got, "Kiln") || strings.Contains(got, "red") || strings.Contains(got, "green") {
		t.Errorf("the owner got %q", got)
	}
	if got := must(g.Recall(ctx, guest, question)); !strings.Contains(got, "red") || strings.Contains(got, "\n") {
		t.Errorf("the guest got %q", got)
	}
	if err := g.Forget(ctx, owner, "c1"); err != nil {
		t.Fatal(err)
	}
	if got := must(g.Recall(ctx, owner, "teapot bicycle")); strings.Contains(got, "blue") || !strings.Contains(got, "green") {
		t.Errorf("after forgetting: %q", got)
	}
}

func TestNamedToolsOnTheReferenceServer(t *testing.T) {
	ctx, tools := t.Context(), Tools{
		Client:    memoryServer(t),
		Recalling: Call{"search_nodes", `{"query": "{query}"}`},
		Storing:   Call{"create_entities", `{"entities": [{"name": "{conversation}", "entityType": "turn", "observations": ["{text}"]}]}`},
	}
	err := errors.Join(tools.Check(ctx),
		tools.Record(ctx, Turn{Who: owner, Conversation: "c1", Request: `tea "]} {answer}`, Answer: "Yes."}),
		tools.Record(ctx, Turn{Who: guest, Conversation: "c2", Request: "tea for the guest"}))
	if got := must(tools.Recall(ctx, owner, "tea")); err != nil || !strings.Contains(got, `User: tea \"]} {answer}\nAssistant: Yes.`) || strings.Contains(got, "guest") {
		t.Errorf("got %q, %v", got, err)
	}
	if got := must(tools.Recall(ctx, guest, "tea")); got != "" {
		t.Errorf("the guest got %q", got)
	}
	if err := tools.Forget(ctx, owner, "c1"); !errors.Is(err, ErrCannotForget) {
		t.Error(err)
	}
	tools.Forgetting = Call{"delete_entities", `{"entityNames": ["{conversation}"]}`}
	if err := tools.Forget(ctx, owner, "c1"); err != nil || strings.Contains(must(tools.Recall(ctx, owner, "tea")), "Yes.") {
		t.Errorf("not forgotten: %v", err)
	}
	tools.Storing.Args, tools.Recalling.Tool = "{}", "recall"
	if refused, missing := tools.Record(ctx, Turn{Who: owner}), tools.Check(ctx); !errors.Is(refused, ErrRefused) || missing == nil || !strings.Contains(missing.Error(), "search_nodes") {
		t.Errorf("got %v and %v", refused, missing)
	}
}
