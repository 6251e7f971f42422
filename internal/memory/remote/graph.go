package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool/mcp"
)

const (
	turnTypePrefix = "assay:"
	maxSearchWords = 6
	maxEntities    = 4
)

// Graph is MCP's reference memory server, or another with its tools. It knows
// nothing of people, so each turn is an entity whose type says whose it is.
// What other programs have stored there is the owner's.
type Graph struct {
	Client *mcp.Client
}

type entity struct {
	Name         string   `json:"name"`
	Type         string   `json:"entityType"`
	Observations []string `json:"observations"`
}

type entities struct {
	Entities []entity `json:"entities"`
}

// Recall searches word by word, since the server matches a query only as a whole. Rare words count most.
func (g Graph) Recall(ctx context.Context, who Person, request string) (string, error) {
	words := search.Terms(request)
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	scores, lines := map[string]float64{}, map[string]string{}
	for _, word := range words[:min(len(words), maxSearchWords)] {
		found, err := g.search(ctx, who, word)
		if err != nil {
			return "", err
		}
		for _, e := range found {
			line := strings.Join(e.Observations, " ")
			if !strings.HasPrefix(e.Type, turnTypePrefix) {
				line = e.Name + ": " + line
			} else if !strings.Contains(strings.ToLower(line), word) {
				continue // it matched only Assay's own labels
			}
			scores[e.Name] += 1 / float64(len(found))
			lines[e.Name] = line
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	var recalled []string
	for _, name := range best[:min(len(best), maxEntities)] {
		recalled = append(recalled, text.Line(lines[name], maxRecallBytes/maxEntities))
	}
	return strings.Join(recalled, "\n"), nil
}

func (g Graph) search(ctx context.Context, who Person, query string) ([]entity, error) {
	answer, err := callTool(ctx, g.Client, "search_nodes", map[string]string{"query": query})
	if err != nil {
		return nil, err
	}
	var found entities
	if json.Unmarshal([]byte(answer), &found) != nil {
		return nil, errors.New("search_nodes did not answer with a graph; set memory_service.recall_tool and store_tool")
	}
	return slices.DeleteFunc(found.Entities, func(e entity) bool {
		return e.Type != turnTypePrefix+who.ID && (!who.IsOwner || strings.HasPrefix(e.Type, turnTypePrefix))
	}), nil
}

// Record keeps the start of a long turn, since each search returns every match whole.
func (g Graph) Record(ctx context.Context, turn Turn) error {
	_, err := callTool(ctx, g.Client, "create_entities", entities{[]entity{{
		Name: turn.Conversation + "/" + turn.ID, Type: turnTypePrefix + turn.Who.ID,
		Observations: []string{turn.Time.Format(time.DateOnly) + " Q: " + text.Head(turn.Request, 1000), "A: " + text.Head(turn.Answer, 500)},
	}}})
	return err
}

// Forget implements Service.
func (g Graph) Forget(ctx context.Context, who Person, conversation string) error {
	found, err := g.search(ctx, who, conversation+"/")
	var names []string
	for _, e := range found {
		if strings.HasPrefix(e.Name, conversation+"/") {
			names = append(names, e.Name)
		}
	}
	if len(names) > 0 {
		_, err = callTool(ctx, g.Client, "delete_entities", map[string][]string{"entityNames": names})
	}
	return err
}

// Check implements Service.
func (g Graph) Check(ctx context.Context) error {
	return hasTools(ctx, g.Client, "search_nodes", "create_entities", "delete_entities")
}

// Close implements Service.
func (g Graph) Close() { g.Client.Close() }
