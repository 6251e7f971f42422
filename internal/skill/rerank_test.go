package skill

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/static"
)

func TestCorpusWithVectors(t *testing.T) {
	lib := openAt(t, filepath.Join(corpus(t), "skills"))
	folder := os.Getenv("ASSAY_TEST_MODEL2VEC")
	if folder == "" {
		t.Skip("set ASSAY_TEST_MODEL2VEC to the folder of a model2vec model to run this")
	}
	model := static.Open(folder)
	defer model.Close()
	queries := readLabelled(t, "skill-queries.jsonl")
	for _, hybrid := range []*search.Hybrid{nil, {Embedder: model, Warn: func(s string) { t.Error(s) }}} {
		lib.Hybrid = hybrid
		first, five, offered := ratesBySource{}, ratesBySource{}, ratesBySource{}
		for _, q := range queries {
			found := must(lib.Search(t.Context(), q.Query, 15)) // as deep as `skills search --limit 5` looks
			first.add(q.Source, holdsAny(found[:min(1, len(found))], q.Relevant))
			five.add(q.Source, holdsAny(found[:min(5, len(found))], q.Relevant))
			offered.add(q.Source, holdsAny(must(lib.Recall(t.Context(), q.Query, 5)), q.Relevant))
		}
		t.Logf("vectors %v: hit@1 %.1f; hit@5 %v; Recall's hit@5 %.1f", hybrid != nil, first.mean(), five, offered.mean())
		if five.mean() < 91 {
			t.Error("hit@5 is under 91")
		}
	}
}
