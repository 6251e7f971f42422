package files

import "github.com/assay-agent/assay/internal/sandbox/disk"

// These are results as a script gets them, under Hermes's names.

type pageFacts struct {
	Content    string `json:"content"`
	TotalLines int    `json:"total_lines"`
	FileSize   int64  `json:"file_size"`
	Truncated  bool   `json:"truncated"`
}

type searchFacts struct {
	Matches    []matchFacts   `json:"matches"`
	Files      []string       `json:"files"`
	Counts     map[string]int `json:"counts"`
	TotalCount int            `json:"total_count"`
}

type matchFacts struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Content string `json:"content"`
}

func factsOf(hits []disk.Hit, args searchArgs, name func(string) string) searchFacts {
	facts := searchFacts{Matches: []matchFacts{}, Files: []string{}, Counts: map[string]int{}, TotalCount: len(hits)}
	for _, hit := range hits {
		path := name(hit.Path)
		switch {
		case hit.Lines != nil && hit.Noise != "":
			facts.Matches = append(facts.Matches, matchFacts{path, hit.Line, hit.Lines[0]})
		case hit.Lines != nil:
			for i, line := range hit.Lines {
				facts.Matches = append(facts.Matches, matchFacts{path, hit.First + i, line})
			}
		case args.OutputMode == "count":
			facts.Counts[path] = hit.Count
			facts.TotalCount += hit.Count - 1
		default:
			facts.Files = append(facts.Files, path)
		}
	}
	return facts
}
