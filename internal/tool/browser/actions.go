package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web"
)

//go:embed prepare.js
var prepareScript string

func (t *tab) navigate(ctx context.Context, address *url.URL) error {
	went, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: address.String()})
	if went.IsDownload {
		return web.Faultf(tool.ClassLasting, "It is a download, not a page. web_extract reads PDFs and text.")
	} else if went.ErrorText != "" {
		t.locked(func() { t.step.failure = went.ErrorText })
	}
	return err
}

func (t *tab) back(ctx context.Context) error {
	history, err := chromedp.Call(ctx, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	} else if history.CurrentIndex < 1 || history.Entries[history.CurrentIndex-1].URL == "about:blank" {
		return web.Faultf(tool.ClassLasting, "There is no page before this one.")
	}
	t.locked(func() { t.status = 0 })
	_, err = chromedp.Call(ctx, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[history.CurrentIndex-1].ID})
	return err
}

func (t *tab) element(ref string) (node cdp.BackendNodeID, err error) {
	if t.locked(func() { node = t.refs.find(ref) }); node == 0 {
		err = web.Faultf(tool.ClassLasting, "This page has no element %q. browser_snapshot gives the refs.", text.Line(ref, 40))
	}
	return node, err
}

func (t *tab) click(ctx context.Context, ref string) error {
	node, err := t.element(ref)
	if err != nil {
		return err
	}
	_, _ = chromedp.Call(ctx, dom.ScrollIntoViewIfNeeded, dom.ScrollIntoViewIfNeededParams{BackendNodeID: node}) // it then has no box either
	boxes, err := chromedp.Call(ctx, dom.GetContentQuads, dom.GetContentQuadsParams{BackendNodeID: node})
	if err != nil || len(boxes.Quads) == 0 || len(boxes.Quads[0]) < 8 {
		return web.Faultf(tool.ClassLasting, "%s is hidden or gone. Take a new snapshot; to choose from a list, give browser_type the option's text.", ref)
	}
	box := boxes.Quads[0]
	return chromedp.Do(ctx, chromedp.MouseClickXY((box[0]+box[4])/2, (box[1]+box[5])/2))
}

func (t *tab) typeInto(ctx context.Context, ref, words string) error {
	node, err := t.element(ref)
	if err != nil {
		return err
	}
	found, err := chromedp.Call(ctx, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node})
	if err != nil {
		return web.Faultf(tool.ClassLasting, "%s is gone. Take a new snapshot.", ref)
	}
	argument, _ := json.Marshal(words) // a string always encodes
	prepared, err := chromedp.Call(ctx, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: prepareScript, ObjectID: found.Object.ObjectID, Arguments: []*runtime.CallArgument{{Value: argument}},
	})
	if err != nil {
		return err
	}
	switch string(prepared.Result.Value) {
	case `"chosen"`:
		return nil
	case `"no such option"`:
		return web.Faultf(tool.ClassLasting, "The list %s has no such option. Give an option's whole text.", ref)
	case `"ready"`:
		if words == "" {
			return press(ctx, "Backspace")
		}
		_, err = chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: words})
		return err
	}
	return web.Faultf(tool.ClassLasting, "%s does not take text. Choose a textbox from the snapshot.", ref)
}

func scroll(ctx context.Context, direction string) error {
	by := height * 0.8
	if direction == "up" {
		by = -by
	}
	return chromedp.Do(ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, width/2, height/2, func(p *input.DispatchMouseEventParams) {
		p.DeltaX, p.DeltaY = 0.001, by // Chromium wants both, and a zero is not sent
	}))
}

func press(ctx context.Context, name string) error {
	key := map[string]string{
		"enter": kb.Enter, "return": kb.Enter, "tab": kb.Tab, "escape": kb.Escape, "backspace": kb.Backspace, "delete": kb.Delete, "space": " ",
		"arrowup": kb.ArrowUp, "arrowdown": kb.ArrowDown, "arrowleft": kb.ArrowLeft, "arrowright": kb.ArrowRight,
		"pageup": kb.PageUp, "pagedown": kb.PageDown, "home": kb.Home, "end": kb.End,
	}[strings.ToLower(name)]
	if utf8.RuneCountInString(name) == 1 {
		key = name
	} else if key == "" {
		return web.Faultf(tool.ClassLasting, "There is no key %q. Give one character, or a name such as Enter, Tab, Escape, Space, ArrowDown or PageDown.", text.Line(name, 40))
	}
	return chromedp.Do(ctx, chromedp.KeyEvent(key))
}
