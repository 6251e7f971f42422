package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web/page"
)

const (
	maxURLs      = 5
	defaultChars = 15_000
	minShare     = 200
	noteRoom     = 350 // for a page's heading and Assay's note on it
)

type extractArgs struct {
	URLs      []string `json:"urls,omitempty" jsonschema:"one to five addresses"`
	CharLimit int      `json:"char_limit,omitempty" jsonschema:"how much of each to return; default 15000"`
	Offset    int      `json:"offset,omitempty" jsonschema:"where to read on in a long page"`
	Full      bool     `json:"full,omitempty" jsonschema:"keep menus, sidebars and comments too"`
	URL       string   `json:"url,omitempty" hidden:"true"`
}

// document is a page as text.
type document struct {
	asked  string
	full   bool
	source string
	text   string
}

type extractor struct {
	Fetcher

	mu   sync.Mutex // also lets only one conversion at a time take memory
	long []document // the latest that were cut, so that their parts fit together
}

// ExtractTool returns web_extract.
func (f Fetcher) ExtractTool() *tool.Tool {
	return tool.New(tool.Def[extractArgs]{
		Name:        "web_extract",
		Aliases:     []string{"web_fetch"},
		Description: "Read web pages as Markdown. Also reads PDFs, JSON and text by their address.",
		Keywords:    "fetch url link website article download open http pdf",
		Run:         (&extractor{Fetcher: f}).run,
	})
}

func (e *extractor) run(ctx context.Context, args extractArgs) tool.Result {
	if args.URL != "" {
		args.URLs = append(args.URLs, args.URL)
	}
	switch n := len(args.URLs); {
	case n == 0 || n > maxURLs:
		return tool.Failf(tool.ClassLasting, `"urls" must list 1 to %d addresses, not %d.`, maxURLs, n)
	case args.Offset < 0 || args.Offset > 0 && n > 1:
		return tool.Failf(tool.ClassLasting, `"offset" must be positive, and goes with one address.`)
	}
	share := max(minShare, min(cmp.Or(max(args.CharLimit, 0), defaultChars), tool.OutputLimit(ctx)/len(args.URLs)-noteRoom))
	parts := make([]tool.Result, len(args.URLs))
	var fetching sync.WaitGroup
	for i, given := range args.URLs {
		fetching.Go(func() { parts[i] = e.part(ctx, given, args, share) })
	}
	fetching.Wait()
	return joined(parts)
}

func (e *extractor) part(ctx context.Context, given string, args extractArgs, share int) tool.Result {
	address, err := e.Address(given)
	if err != nil {
		return Failure(ctx, "", err)
	}
	doc, known := document{asked: address.String(), full: args.Full}, false
	if args.Offset > 0 {
		known = e.recall(&doc)
	}
	if !known {
		download, err := e.Get(ctx, address)
		if err == nil {
			doc.source = Source(download.URL)
			doc.text, err = e.convert(ctx, download, args.Full)
		}
		if err != nil {
			return Failure(ctx, Source(address), err)
		}
	}
	if args.Offset >= len(doc.text) {
		return tool.Failf(tool.ClassLasting, "The offset is past the end: the page has %d bytes.", len(doc.text))
	}
	rest := text.Tail(doc.text, len(doc.text)-args.Offset)
	shown := Lines(rest, share)
	result := tool.OK("Address: " + text.Line(doc.source, 200) + "\n\n" + shown).From(doc.source)
	if left := len(rest) - len(shown); left > 0 {
		e.keep(doc)
		result.Truncated = true
		result.Notes = []tool.Note{{Kind: "more", Text: fmt.Sprintf("%s has %d more bytes. Repeat the call for it with offset %d.", text.Line(Source(address), 100), left, len(doc.text)-left)}}
	}
	return result
}

// Lines returns at most room bytes of s, and ends with a whole line if that costs little.
func Lines(s string, room int) string {
	head := text.Head(s, room)
	if end := strings.LastIndexByte(head, '\n') + 1; len(head) < len(s) && end > room/2 {
		return head[:end]
	}
	return head
}

func (e *extractor) convert(ctx context.Context, download Download, full bool) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	converted, err := page.Convert(ctx, page.Source{URL: download.URL.String(), ContentType: download.ContentType, Full: full}, download.Body, e.Timeout)
	if unreadable, ok := errors.AsType[page.Unreadable](err); ok {
		return "", Faultf(tool.ClassLasting, "%s", unreadable)
	} else if err != nil {
		return "", Faultf(tool.ClassEnvironment, "It could not be converted: %v.", err)
	}
	return e.Mask(converted), nil
}

func (d document) is(other document) bool { return d.asked == other.asked && d.full == other.full }

func (e *extractor) recall(doc *document) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	at := slices.IndexFunc(e.long, doc.is)
	if at >= 0 {
		*doc = e.long[at]
	}
	return at >= 0
}

func (e *extractor) keep(doc document) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.long = append(slices.DeleteFunc(e.long, doc.is), doc)
	e.long = slices.Delete(e.long, 0, max(0, len(e.long)-maxURLs))
}

// joined succeeds if any part did, and then tells of the others' failures in notes.
func joined(parts []tool.Result) tool.Result {
	result := parts[max(0, slices.IndexFunc(parts, func(part tool.Result) bool { return part.Status == tool.StatusOK }))]
	result.Notes, result.Untrusted = nil, nil
	var texts []string
	for _, part := range parts {
		if result.Status == tool.StatusOK && part.Status != tool.StatusOK && len(part.Untrusted) == 0 {
			result.Notes = append(result.Notes, tool.Note{Kind: "not_read", Text: "Not read. " + part.Text})
			continue
		}
		texts, result.Notes = append(texts, part.Text), append(result.Notes, part.Notes...)
		result = result.From(part.Untrusted...)
		result.Truncated = result.Truncated || part.Truncated
	}
	result.Text = strings.Join(texts, "\n\n---\n\n")
	return result
}
