// Package browser provides the tools that drive a headless Chromium.
package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/vision"
	"github.com/assay-agent/assay/internal/tool/web"
	"github.com/assay-agent/assay/internal/tool/web/reach"
)

const (
	maxStartTime = time.Minute
	maxIdleTime  = 15 * time.Minute // a chat may stay open for days, and Chromium is large
	glanceBytes  = 8000             // of the snapshot that follows an action
	noteRoom     = 600
)

// Browser is one conversation's Chromium. It starts on first use.
type Browser struct {
	Program  string
	Profiles string // the folder for scratch profiles, which commands must not be able to write
	Gate     *reach.Gate
	Web      web.Fetcher // for its checks and its time-out
	Eye      vision.Eye

	mu      sync.Mutex
	tab     *tab
	lastRef int
	idle    *time.Timer
}

// Close ends Chromium, if it runs, and removes its profile. It accepts nil.
func (b *Browser) Close() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
}

func (b *Browser) stop() {
	if b.tab != nil {
		b.idle.Stop()
		b.tab.close()
		b.tab.locked(func() { b.lastRef = b.tab.refs.last })
		b.tab = nil
	}
}

func (b *Browser) start(ctx context.Context) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tab != nil && b.tab.ctx.Err() == nil {
		return nil
	}
	b.stop()
	ctx, cancel := context.WithTimeout(ctx, maxStartTime)
	defer cancel()
	started, err := launch(ctx, b.Program, b.Profiles, b.Gate)
	if err != nil {
		return web.Faultf(tool.ClassEnvironment, "The browser (%s) did not start: %s. The user can name another in web.browser; web_extract needs none.", b.Program, text.Line(err.Error(), 400))
	}
	started.locked(func() { started.refs.last = b.lastRef })
	b.tab, b.idle = started, time.AfterFunc(maxIdleTime, b.Close)
	return nil
}

// use does work on the open page within the time-out. A page that outlasts it may never answer again, so the browser is ended.
func (b *Browser) use(ctx context.Context, work func(context.Context, *tab) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.tab
	if t == nil {
		return web.Faultf(tool.ClassLasting, "No page is open. Call browser_navigate first.")
	}
	b.idle.Reset(maxIdleTime)
	limited, cancel := context.WithTimeoutCause(t.ctx, b.Web.Timeout, b.Web.TooSlow())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	err := work(limited, t)
	if refusal, ok := errors.AsType[*cdproto.Error](err); ok {
		return web.Faultf(tool.ClassUnknown, "The browser could not do that (%s). Take a new snapshot.", text.Line(refusal.Message, 100))
	}
	if err == nil || limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	fault, ok := errors.AsType[*web.Fault](context.Cause(limited))
	if !ok {
		fault = web.Faultf(tool.ClassTransient, "The browser died.")
	}
	b.stop()
	fault.Text += " The browser was closed; browser_navigate starts a new one."
	return fault
}

// view is the page after a step.
type view struct {
	source, text string
	status       int
	notes        []tool.Note
}

// act does something on the page, waits for what follows, and shows the start of the page as it then is.
func (b *Browser) act(ctx context.Context, action func(context.Context, *tab) error) (v view, err error) {
	err = b.use(ctx, func(ctx context.Context, t *tab) (err error) {
		t.locked(func() { t.step = step{} })
		defer t.locked(func() { t.step.accept = false })
		for _, next := range []func(context.Context) error{func(ctx context.Context) error { return action(ctx, t) }, t.settle, t.followPopup} {
			if err := next(ctx); err != nil {
				return err
			}
		}
		troubles := t.proxy.takeTroubles()
		loadErr := t.loadError(troubles)
		if loadErr != nil && !errors.Is(loadErr, errNoPage) {
			return loadErr
		}
		if v, err = t.look(ctx, true); loadErr != nil {
			v.notes = append(v.notes, tool.Note{Kind: "no_page", Text: "No new page came, so this is the earlier one. The browser takes no downloads."})
		}
		if n := countRefused(troubles); n > 0 {
			v.notes = append(v.notes, tool.Note{Kind: "refused", Text: fmt.Sprintf("The page was kept from reaching %s on a private address.", text.Count(n, "server"))})
		}
		return err
	})
	return v, err
}

func countRefused(troubles map[string]error) (count int) {
	for _, err := range troubles {
		if _, ok := errors.AsType[*reach.Refusal](err); ok {
			count++
		}
	}
	return count
}

// where is the page's source and title. Chromium keeps a web page from opening a file; this is the second lock.
func (t *tab) where(ctx context.Context) (source, title string, err error) {
	history, err := chromedp.Call(ctx, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return "", "", err
	}
	entry := history.Entries[history.CurrentIndex]
	address, err := url.Parse(strings.TrimPrefix(entry.URL, "blob:"))
	if err != nil || !web.IsWeb(address) {
		return "", "", web.Faultf(tool.ClassLasting, "No web page is open. Call browser_navigate.")
	}
	return web.Source(address), fmt.Sprintf("Address: %s\nTitle: %s", text.Line(entry.URL, 500), text.Line(entry.Title, 200)), nil
}

func (t *tab) look(ctx context.Context, full bool) (v view, err error) {
	var heading, outline string
	if v.source, heading, err = t.where(ctx); err == nil {
		outline, err = t.snapshot(ctx, full)
	}
	t.locked(func() {
		v.text, v.status = strings.Join(slices.Concat([]string{heading}, t.step.dialogs, []string{outline}), "\n"), t.status
		t.step.dialogs = nil
	})
	return v, err
}

// result shows at most room bytes of a view, from an offset.
func (b *Browser) result(ctx context.Context, v view, offset, room int, full bool) tool.Result {
	whole := b.Web.Mask(v.text)
	if offset < 0 || offset >= len(whole) {
		return tool.Failf(tool.ClassLasting, "The offset is outside the snapshot, which has %d bytes.", len(whole))
	}
	rest := text.Tail(whole, len(whole)-offset)
	result := tool.OK(web.Lines(rest, min(room, tool.OutputLimit(ctx)-noteRoom))).From(v.source)
	result.Notes = v.notes
	if left := len(rest) - len(result.Text); left > 0 {
		result.Truncated = true
		result.Notes = append(result.Notes, tool.Note{Kind: "more", Text: fmt.Sprintf(`%d more bytes: browser_snapshot {"full": %t, "offset": %d}.`, left, full, len(whole)-left)})
	}
	return result
}

func (b *Browser) screenshot(ctx context.Context) (picture []byte, source string, err error) {
	err = b.use(ctx, func(ctx context.Context, t *tab) (err error) {
		if source, _, err = t.where(ctx); err == nil {
			picture, err = chromedp.Run(ctx, chromedp.CaptureScreenshot())
		}
		return err
	})
	return picture, source, err
}
