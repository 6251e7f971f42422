package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

type dashboardLink struct {
	URL, Link string
	Serving   bool
}

// dashboardLink asks for a link to the server that is running.
func (s *served) dashboardLink() dashboardLink {
	s.Helper()
	return decode[dashboardLink](s.T, s.ok("dashboard", "--json", "--listen", strings.TrimPrefix(s.url, "http://")))
}

// dashboardAsk sends a request such as "GET api/skills", with headers as names and values in turn.
func (s *served) dashboardAsk(route, body string, headers ...string) (status int, answer string) {
	s.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+"/dashboard/"+path, strings.NewReader(body))
	s.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	s.must(err)
	return response.StatusCode, string(data)
}

// dashboardTab is a page of Chromium on the dashboard. An exception or a breach of the page's policy fails the test.
type dashboardTab struct {
	*served
	ctx context.Context
}

func openDashboard(s *served) *dashboardTab {
	s.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		s.Skip("chromium is not on PATH")
	}
	s.must(err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1400, 900), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute))
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	options = append(options, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(s.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	s.Cleanup(stopBrowser)
	s.must(chromedp.Do(ctx))
	console, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range console {
			if err == nil && message.Source != "network" && (message.IsException() || message.Type == "error") {
				s.Errorf("the page reported: %s", message)
			}
		}
	}()
	s.Cleanup(func() { closeTab(); <-heard })
	tab := &dashboardTab{s, ctx}
	tab.do(chromedp.Navigate(s.dashboardLink().Link))
	tab.sees("h1", "Overview")
	return tab
}

func (d *dashboardTab) do(steps ...chromedp.Action[chromedp.Void]) {
	d.Helper()
	ctx, stop := context.WithTimeout(d.ctx, 2*time.Minute)
	defer stop()
	d.must(chromedp.Do(ctx, steps...))
}

// eval runs an expression, in which find(selector, text) is the first such element that shows the text.
func (d *dashboardTab) eval(expression string, args ...any) (string, error) {
	for i, arg := range args {
		args[i] = toJSON(arg)
	}
	const find = `const find = (selector, text) => [...document.querySelectorAll(selector)].find(e => e.checkVisibility() && (e.innerText + e.ariaLabel).includes(text));`
	return chromedp.Run(d.ctx, chromedp.Evaluate[string]("{"+find+"String("+fmt.Sprintf(expression, args...)+")}"))
}

func (d *dashboardTab) until(expression string, args ...any) {
	d.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(25 * time.Millisecond) {
		got, err := d.eval("Boolean("+expression+")", append([]any{}, args...)...)
		if got == "true" {
			return
		}
		if time.Now().After(deadline) {
			page, _ := d.eval("document.body.innerText")
			d.Fatalf("gave up waiting for %s with %q (%v), on this page:\n%s", expression, args, err, page)
		}
	}
}

func (d *dashboardTab) sees(selector string, texts ...string) {
	d.Helper()
	for _, text := range texts {
		d.until("find(%s, %s)", selector, text)
	}
}

func (d *dashboardTab) lacks(selector, text string) {
	d.Helper()
	d.until("!find(%s, %s)", selector, text)
}

func (d *dashboardTab) visit(address string) {
	d.Helper()
	_, err := d.eval("location.hash = %s", "#/"+address)
	d.must(err)
	page, _, _ := strings.Cut(strings.Split(address, "?")[0], "/")
	d.until("document.querySelector('.page')?.dataset.name === %s", page)
}

// centre waits for an element, and returns where it is.
func (d *dashboardTab) centre(selector, text string) (x, y float64) {
	d.Helper()
	d.until("find(%s, %s) && !document.getAnimations().some(a => a.animationName === 'rise')", selector, text)
	got, err := d.eval(`(e => (e.scrollIntoView({block: "nearest"}), e = e.getBoundingClientRect(), JSON.stringify([e.x + e.width/2, e.y + e.height/2])))(find(%s, %s))`, selector, text)
	var at [2]float64
	d.must(cmp.Or(err, json.Unmarshal([]byte(got), &at)))
	return at[0], at[1]
}

// click uses the mouse, so what is covered cannot be clicked. It first clears away the notices, which may cover things.
func (d *dashboardTab) click(selector, text string) {
	d.Helper()
	_, err := d.eval(`document.getElementById("toasts").replaceChildren()`)
	d.must(err)
	d.do(chromedp.MouseClickXY(d.centre(selector, text)))
}

// press types into whatever has the focus.
func (d *dashboardTab) press(keys string) {
	d.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 { // a character that is sent apart from its key could not be prevented, as a real one can
			events[0].Text, events = events[1].Text, []*input.DispatchKeyEventParams{events[0], events[2]}
		}
		for _, event := range events {
			_, err := chromedp.Call(d.ctx, input.DispatchKeyEvent, *event)
			d.must(err)
		}
	}
}

func (d *dashboardTab) drag(title, column string) {
	d.Helper()
	fromX, fromY := d.centre(".task", title)
	toX, toY := d.centre(".lane[data-key="+column+"]", "")
	d.do(chromedp.DragAndDropXY(fromX, fromY, toX, toY))
}
