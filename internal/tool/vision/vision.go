// Package vision provides vision_analyze, which has a model look at a picture in a fresh context.
package vision

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web"
)

//go:embed prompt.md
var prompt string

// Purpose marks the conversations in which a model looks at a picture.
const Purpose journal.Purpose = "vision"

const (
	maxSteps = 3 // an empty or cut-off reply gets another try
	maxTime  = 5 * time.Minute
	maxLinks = 8
)

// Eye shows pictures to a model.
type Eye struct {
	Store *journal.Store
	Model func() (llm.Model, error)
	Files *sandbox.Helper
	Web   *web.Fetcher // nil where there is no web

	// Picture checks a file's content. Its error completes "The file ...".
	Picture func([]byte) (llm.Image, error)
}

type args struct {
	ImageURL string `json:"image_url" jsonschema:"a file's path or a web address"`
	Question string `json:"question,omitempty"`
}

// Tool returns vision_analyze.
func (e Eye) Tool() *tool.Tool {
	return tool.New(tool.Def[args]{
		Name:        "vision_analyze",
		Description: "Look at a picture (PNG, JPEG, GIF or WebP, up to 5 MiB) and answer a question about it.",
		Keywords:    "image photo screenshot see view describe ocr chart",
		Effects: func(a args) tool.Effects {
			if path := e.pathIn(a.ImageURL); path != "" {
				return tool.Effects{Reads: []string{path}}
			}
			return tool.Effects{}
		},
		Run: e.run,
	})
}

// pathIn returns "" for an address.
func (e Eye) pathIn(given string) string {
	if given = strings.TrimPrefix(given, "file://"); strings.HasPrefix(given, "data:") || strings.Contains(given, "://") {
		return ""
	}
	return e.Files.Resolve(given)
}

func (e Eye) run(ctx context.Context, a args) tool.Result {
	if path := e.pathIn(a.ImageURL); path != "" {
		data, err := e.load(ctx, path)
		if err != nil {
			return web.Failure(ctx, "", FileFault(err))
		}
		return e.Look(ctx, data, a.Question)
	}
	if strings.HasPrefix(a.ImageURL, "data:") {
		_, encoded, _ := strings.Cut(a.ImageURL, ";base64,")
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return tool.Failf(tool.ClassLasting, "The data: address is not valid base64. Give a file's path instead.")
		}
		return e.Look(ctx, data, a.Question)
	}
	if e.Web == nil {
		return tool.Refusef("The web is off here (sandbox.network or web.enabled), so only a file can be looked at.")
	}
	address, err := e.Web.Address(a.ImageURL)
	if err != nil {
		return web.Failure(ctx, "", err)
	}
	download, err := e.Web.Get(ctx, address)
	if err != nil {
		return web.Failure(ctx, web.Source(address), err)
	}
	return e.Look(ctx, download.Body, a.Question, web.Source(download.URL))
}

// load follows links one at a time, so that the sandbox judges each.
func (e Eye) load(ctx context.Context, path string) ([]byte, error) {
	for range maxLinks {
		content, err := e.Files.Load(ctx, path, true)
		if err != nil || content.Mode&fs.ModeSymlink == 0 {
			return content.Data, err
		}
		if target := string(content.Data); filepath.IsAbs(target) {
			path = target
		} else {
			path = filepath.Join(filepath.Dir(path), target)
		}
	}
	return nil, errors.New("too many links lead to " + path)
}

// FileFault words the error of reading or writing a picture through the sandbox.
func FileFault(err error) error {
	class := tool.ClassLasting
	if _, denied := errors.AsType[*sandbox.Denial](err); denied || errors.Is(err, fs.ErrPermission) || errors.Is(err, disk.ErrHidden) {
		class = tool.ClassEnvironment
	}
	return web.Faultf(class, "Error: %v", err)
}

// Look asks about a picture, which strangers made if it has sources. The calling turn pays.
func (e Eye) Look(ctx context.Context, data []byte, question string, sources ...string) tool.Result {
	picture, err := e.Picture(data)
	if err != nil {
		return tool.Failf(tool.ClassLasting, "The file %v. Give a PNG, JPEG, GIF or WebP of at most 5 MiB; the terminal can convert or shrink one.", err)
	}
	model, err := e.Model()
	if err != nil {
		return tool.Failf(tool.ClassEnvironment, "There is no model to look at it: %v", err)
	}
	caller := agent.TurnOf(ctx)
	looker := agent.Agent{
		Model: model, Door: &tool.Door{Tools: tool.NewSet(nil, nil)}, Limits: agent.Limits{Steps: maxSteps, Time: maxTime},
		System: func(context.Context) (string, error) { return prompt, nil },
	}
	record := journal.NewConversation(Purpose, caller.Conversation().ID, caller.Conversation().Folder)
	request := journal.Request{Text: cmp.Or(strings.TrimSpace(question), "Describe it."), Images: []llm.Image{picture}}
	turn := looker.Run(ctx, agent.Open(e.Store, record), request, func(event agent.Event) {
		if event.Entry == nil {
			return
		}
		if notice, ok := event.Entry.Body.(*journal.Notice); ok {
			caller.NotifyOnce("Vision: " + notice.Text)
		}
	})
	switch kind := llm.KindOf(turn.Err); {
	case ctx.Err() != nil:
		return web.Failure(ctx, "", ctx.Err())
	case kind == llm.ErrRequest || kind == llm.ErrAuth:
		return tool.Failf(tool.ClassEnvironment, "The model did not take the picture: %v\nThe user can name one that sees pictures in roles.vision.", turn.Err)
	case turn.Err != nil:
		return tool.Failf(tool.ClassTransient, "The model did not answer: %v", turn.Err)
	case turn.End.Diagnostic != nil:
		return tool.Failf(tool.ClassTransient, "The model did not answer. %s", turn.End.Diagnostic.Reason)
	}
	return tool.OK(turn.Answer).From(sources...)
}
