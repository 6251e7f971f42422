package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/vision"
	"github.com/assay-agent/assay/internal/tool/web"
)

type (
	navigateArgs struct {
		URL string `json:"url"`
	}
	snapshotArgs struct {
		Full   bool `json:"full,omitempty" jsonschema:"the text too, not only headings and controls"`
		Offset int  `json:"offset,omitempty"`
	}
	clickArgs struct {
		Ref          string `json:"ref" jsonschema:"from a snapshot, such as @e5"`
		AcceptDialog bool   `json:"accept_dialog,omitempty" jsonschema:"agree if the page asks to confirm"`
	}
	typeArgs struct {
		Ref  string `json:"ref" jsonschema:"from a snapshot, such as @e5"`
		Text string `json:"text"`
	}
	scrollArgs struct {
		Direction string `json:"direction" enum:"up,down"`
	}
	pressArgs struct {
		Key string `json:"key" jsonschema:"such as Enter, Tab, Escape or ArrowDown"`
	}
	screenshotArgs struct {
		Path string `json:"path,omitempty" jsonschema:"a .png file; default screenshot.png"`
	}
	visionArgs struct {
		Question string `json:"question"`
	}
)

// Tools returns the browser's tools.
func (b *Browser) Tools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Def[navigateArgs]{
			Name: "browser_navigate", Keywords: "website javascript form login chrome", Run: b.navigate,
			Description: "Open an address in a real browser, and get the page with refs such as @e5 for browser_click {ref} and browser_type {ref, text}. To read only, web_extract is faster.",
		}),
		tool.New(tool.Def[snapshotArgs]{Name: "browser_snapshot", Description: "List the open page's elements with their refs.", Run: b.snapshot}),
		action(b, "browser_click", "Click an element of the open page.", func(ctx context.Context, t *tab, args clickArgs) error {
			t.locked(func() { t.step.accept = args.AcceptDialog })
			return t.click(ctx, args.Ref)
		}),
		action(b, "browser_type", "Replace the text of a field on the open page, or choose an option of a list by its text.", func(ctx context.Context, t *tab, args typeArgs) error {
			if err := b.Web.KeepSecrets("the text", args.Text); err != nil {
				return err
			}
			return t.typeInto(ctx, args.Ref, args.Text)
		}),
		action(b, "browser_press", "Press a key on the open page.", func(ctx context.Context, _ *tab, args pressArgs) error { return press(ctx, args.Key) }),
		action(b, "browser_scroll", "Scroll the open page.", func(ctx context.Context, _ *tab, args scrollArgs) error { return scroll(ctx, args.Direction) }),
		action(b, "browser_back", "Go back to the page before.", func(ctx context.Context, t *tab, _ struct{}) error { return t.back(ctx) }),
		tool.New(tool.Def[screenshotArgs]{
			Name: "browser_screenshot", Description: "Save a picture of the open page to a file.", Run: b.save,
			Effects: func(args screenshotArgs) tool.Effects { return tool.Effects{Writes: []string{b.pathOf(args)}} },
		}),
		tool.New(tool.Def[visionArgs]{Name: "browser_vision", Description: "Look at a screenshot of the open page, and answer a question about it.", Run: b.see}),
	}
}

func action[A any](b *Browser, name, description string, do func(context.Context, *tab, A) error) *tool.Tool {
	return tool.New(tool.Def[A]{Name: name, Description: description, Run: func(ctx context.Context, args A) tool.Result {
		v, err := b.act(ctx, func(ctx context.Context, t *tab) error { return do(ctx, t, args) })
		if err != nil {
			return web.Failure(ctx, "", err)
		}
		if v.status >= http.StatusBadRequest {
			v.notes = append(v.notes, tool.Note{Kind: "status", Text: fmt.Sprintf("This page came with %v.", web.StatusError(v.status))})
		}
		return b.result(ctx, v, 0, glanceBytes, true)
	}})
}

func (b *Browser) navigate(ctx context.Context, args navigateArgs) tool.Result {
	address, err := b.Web.Address(args.URL)
	if err == nil {
		err = b.start(ctx)
	}
	if err != nil {
		return web.Failure(ctx, "", err)
	}
	v, err := b.act(ctx, func(ctx context.Context, t *tab) error { return t.navigate(ctx, address) })
	if err == nil && v.status >= http.StatusBadRequest {
		err = web.StatusError(v.status)
	}
	if err != nil {
		return web.Failure(ctx, web.Source(address), err)
	}
	return b.result(ctx, v, 0, glanceBytes, true)
}

func (b *Browser) snapshot(ctx context.Context, args snapshotArgs) tool.Result {
	var v view
	if err := b.use(ctx, func(ctx context.Context, t *tab) (err error) {
		v, err = t.look(ctx, args.Full)
		return err
	}); err != nil {
		return web.Failure(ctx, "", err)
	}
	return b.result(ctx, v, args.Offset, 2*glanceBytes, args.Full)
}

func (b *Browser) pathOf(args screenshotArgs) string {
	return b.Eye.Files.Resolve(cmp.Or(args.Path, "screenshot.png"))
}

func (b *Browser) save(ctx context.Context, args screenshotArgs) tool.Result {
	path := b.pathOf(args)
	if !strings.HasSuffix(strings.ToLower(path), ".png") {
		return tool.Failf(tool.ClassLasting, `"path" must end in .png.`)
	}
	picture, source, err := b.screenshot(ctx)
	if err != nil {
		return web.Failure(ctx, "", err)
	}
	old, err := b.Eye.Files.Load(ctx, path, false)
	if err == nil {
		err = b.Eye.Files.Apply(ctx, []disk.Change{{Path: path, Version: old.Version(), Data: picture}})
	}
	if err != nil {
		return web.Failure(ctx, "", vision.FileFault(err))
	}
	result := tool.OK(fmt.Sprintf("Saved %s, a picture of %s.", path, source)).From(source)
	result.Paths = []string{path}
	return result
}

func (b *Browser) see(ctx context.Context, args visionArgs) tool.Result {
	picture, source, err := b.screenshot(ctx)
	if err != nil {
		return web.Failure(ctx, "", err)
	}
	return b.Eye.Look(ctx, picture, args.Question, source)
}
