package browser

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web"
	"github.com/assay-agent/assay/internal/tool/web/reach"
)

const (
	maxResponseBytes = 2 * web.MaxBytes // after decompression; a page's scripts can outweigh any document
	maxDialogs       = 5

	quietTime = 300 * time.Millisecond // without a request, after which a page has settled
	busyTime  = 3 * time.Second        // after which one that never goes quiet is shown as it is
)

// tab is a running Chromium's one page, with what its events have told of it.
type tab struct {
	ctx    context.Context
	id     target.ID
	proxy  *proxy
	end    context.CancelCauseFunc
	remove func()

	mu       sync.Mutex
	refs     refs
	open     map[network.RequestID]int64 // the bytes so far
	stirred  time.Time
	loading  bool // the main document has been asked for, and is not parsed yet
	document network.RequestID
	address  string // of the main document
	status   int
	step     step
}

// step is what has happened during one call.
type step struct {
	accept  bool // the answer to a dialog
	dialogs []string
	popup   string
	failure string // Chromium's, of the main document
}

func (t *tab) close() {
	t.end(nil)
	t.remove()
}

func (t *tab) isMain(frame cdp.FrameID) bool { return string(frame) == string(t.id) }

func (t *tab) observe(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if t.isMain(e.FrameID) && e.Type == network.ResourceTypeDocument || t.open == nil {
			t.open = map[network.RequestID]int64{}
			t.document, t.address, t.loading, t.step.failure = e.RequestID, e.Request.URL, true, ""
		}
		t.open[e.RequestID], t.stirred = 0, time.Now()
	case *network.EventResponseReceived:
		if e.RequestID == t.document {
			t.status = int(e.Response.Status)
		}
	case *network.EventDataReceived:
		if size, ok := t.open[e.RequestID]; ok {
			if t.open[e.RequestID] += e.DataLength; size+e.DataLength > maxResponseBytes {
				t.end(web.TooLarge(maxResponseBytes))
			}
		}
	case *network.EventLoadingFinished:
		delete(t.open, e.RequestID)
		t.stirred = time.Now()
	case *network.EventLoadingFailed:
		if delete(t.open, e.RequestID); e.RequestID == t.document {
			t.step.failure, t.loading = e.ErrorText, false
		}
	case *page.EventDomContentEventFired:
		t.loading, t.stirred = false, time.Now()
	case *page.EventFrameStoppedLoading:
		t.loading = t.loading && !t.isMain(e.FrameID)
	case *page.EventFrameNavigated:
		if t.isMain(e.Frame.ID) {
			t.refs.forget()
		}
	case *page.EventWindowOpen:
		if e.UserGesture {
			t.step.popup = e.URL
		}
	case *page.EventJavascriptDialogOpening:
		t.answer(e)
	case *inspector.EventTargetCrashed:
		t.end(web.Faultf(tool.ClassLasting, "The page crashed the browser, perhaps by taking too much memory."))
	}
}

// answer keeps a dialog from blocking the page.
func (t *tab) answer(dialog *page.EventJavascriptDialogOpening) {
	accept, outcome := t.step.accept || dialog.Type == page.DialogTypeAlert || dialog.Type == page.DialogTypeBeforeunload, "accepted"
	if !accept {
		outcome = "dismissed; browser_click with accept_dialog agrees"
	}
	if len(t.step.dialogs) < maxDialogs {
		t.step.dialogs = append(t.step.dialogs, "Dialog ("+outcome+"): "+text.Line(dialog.Message, 300))
	}
	go func() { // if it fails, the step times out
		_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept})
	}()
}

// locked runs do on the state that events change.
func (t *tab) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// settle waits for what an action has set off.
func (t *tab) settle(ctx context.Context) error {
	ticks := time.NewTicker(20 * time.Millisecond)
	defer ticks.Stop()
	for parsed, settled := time.Now(), false; !settled; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticks.C:
		}
		t.locked(func() {
			if t.loading {
				parsed = time.Now()
			}
			waited := time.Since(parsed)
			settled = waited > busyTime || len(t.open) == 0 && min(waited, time.Since(t.stirred)) > quietTime
		})
	}
	return nil
}

// followPopup takes the tab where a link would have opened another, and closes all others.
func (t *tab) followPopup(ctx context.Context) error {
	targets, err := chromedp.Targets(ctx)
	if err != nil {
		return err
	}
	for _, other := range targets {
		if other.Type == "page" && other.TargetID != t.id && other.BrowserContextID == chromedp.FromContext(ctx).BrowserContextID {
			_, _ = chromedp.CallBrowser(ctx, target.CloseTarget, target.CloseTargetParams{TargetID: other.TargetID}) // it may have closed itself
		}
	}
	var popup string
	t.locked(func() { popup = t.step.popup })
	if address, mistake := url.Parse(popup); mistake == nil && web.IsWeb(address) {
		if err = t.navigate(ctx, address); err == nil {
			err = t.settle(ctx)
		}
	}
	return err
}

// loadError says why the main document did not come, if it did not.
func (t *tab) loadError(troubles map[string]error) error {
	var failure, asked string
	t.locked(func() { failure, asked = t.step.failure, t.address })
	if failure == "" {
		return nil
	}
	if address, err := url.Parse(asked); err == nil {
		if cause := troubles[net.JoinHostPort(address.Hostname(), reach.PortOf(address))]; cause != nil {
			return cause
		}
	}
	switch code := strings.TrimPrefix(failure, "net::"); {
	case code == "ERR_ABORTED":
		return errNoPage
	case code == "ERR_HTTP_RESPONSE_CODE_FAILURE":
		return nil // the status tells
	case code == "ERR_TOO_MANY_REDIRECTS":
		return web.Faultf(tool.ClassLasting, "It redirected too many times, probably in a loop. Try another address.")
	case code == "ERR_INVALID_AUTH_CREDENTIALS":
		return web.StatusError(http.StatusUnauthorized)
	case strings.HasPrefix(code, "ERR_CERT_"):
		return web.Faultf(tool.ClassEnvironment, "Its certificate is not trusted (%s).", code)
	case strings.Contains(code, "UNSAFE") || strings.Contains(code, "SCHEME"):
		return web.Faultf(tool.ClassLasting, "The browser does not go to such an address (%s).", code)
	default:
		return web.Faultf(tool.ClassTransient, "The page did not load (%s).", code)
	}
}

// errNoPage is how Chromium ends a download, or an answer with no content.
var errNoPage = errors.New("no new page came")
