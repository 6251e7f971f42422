package browser

import (
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web"
	"github.com/assay-agent/assay/internal/tool/web/reach"
)

// hostilePage asks for a server of the test's own, which is private, in every way that it can.
const hostilePage = `<link rel=preconnect href="http://PRIVATE"><link rel=stylesheet href="http://PRIVATE/css">
<img src="http://PRIVATE/img"><img src="https://inner.test/img"><img src="/redirect"><iframe src="http://PRIVATE/frame"></iframe><iframe src="FILE"></iframe>
<a href="FILE">file</a> <a href="http://PRIVATE/tab" target=_blank>tab</a>
<script>
const rtc = new RTCPeerConnection({iceServers: [{urls: "stun:UDP"}]})
rtc.createDataChannel(""); rtc.setLocalDescription()
navigator.sendBeacon("http://PRIVATE/beacon")
const socket = (url) => new Promise((done) => { const s = new WebSocket(url); s.onclose = s.onerror = done })
const worker = new Worker(URL.createObjectURL(new Blob(["fetch('http://PRIVATE/worker').finally(() => postMessage(0))"])))
Promise.allSettled([fetch("http://PRIVATE/fetch"), fetch("FILE"), socket("ws://PRIVATE/ws"), socket("ws://site.test/socket"), new Promise((done) => worker.onmessage = done)])
  .then(() => document.body.append("all tried"))
</script>`

// The resolver and the dialer are fakes: site.test leads to the test's server, and nothing else leads anywhere.
func TestEveryRequestPassesTheRule(t *testing.T) {
	if Find() == "" && os.Getenv("CI") != "true" {
		t.Skip("Chromium is not installed")
	}
	var mu sync.Mutex
	seen := map[string]bool{}
	note := func(event string) { mu.Lock(); defer mu.Unlock(); seen[event] = true }
	private := httptest.NewUnstartedServer(http.NotFoundHandler())
	private.Config.ConnState = func(net.Conn, http.ConnState) { note("private TCP") }
	private.Start()
	defer private.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	go func() {
		if _, _, err := udp.ReadFrom(make([]byte, 100)); err == nil {
			note("private UDP")
		}
	}()
	file := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(file, []byte("from the disk"), 0o600); err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, strings.NewReplacer("PRIVATE", private.Listener.Addr().String(), "UDP", udp.LocalAddr().String(), "FILE", "file://"+file).Replace(hostilePage))
		case "/redirect", "/to-file", "/loop":
			http.Redirect(w, r, map[string]string{"/redirect": private.URL, "/to-file": "file://" + file, "/loop": "/loop"}[r.URL.Path], http.StatusFound)
		case "/socket":
			note("socket")
		case "/spin":
			fmt.Fprint(w, "<script>for (;;);</script>")
		case "/bomb":
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			fmt.Fprint(packer, "<!--")
			for i, spaces := 0, strings.Repeat(" ", 1<<20); i < 1024 && r.Context().Err() == nil; i++ {
				fmt.Fprint(packer, spaces)
			}
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	b := &Browser{
		Program: Find(), Profiles: t.TempDir(),
		Web: web.Fetcher{Timeout: 2 * time.Minute, SecretIn: func(string) string { return "" }, Mask: func(s string) string { return s }},
		Gate: &reach.Gate{
			Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
			Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
				if note("resolve " + host); host == "site.test" {
					return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
				}
				return []netip.Addr{netip.MustParseAddr("10.0.0.5")}, nil
			},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				note("dial " + address)
				return net.Dial("tcp", site.Listener.Addr().String())
			},
		},
	}
	defer b.Close()
	expect := func(got tool.Result, class tool.Class, want string) {
		t.Helper()
		if shown := got.ForModel(); got.Class != class || !strings.Contains(shown, want) || strings.Contains(shown, "from the disk") {
			t.Fatalf("wanted %s %q, got %s:\n%s", class, want, got.Class, shown)
		}
	}
	visit := func(address string) tool.Result { return b.navigate(t.Context(), navigateArgs{address}) }
	click := func(ref string) tool.Result {
		_, run, _ := b.Tools()[2].Prepare(fmt.Appendf(nil, `{"ref": %q}`, ref))
		return run(t.Context())
	}

	got := visit("http://site.test/")
	expect(got, "", "kept from reaching")
	for deadline := time.Now().Add(time.Minute); !strings.Contains(got.Text, "all tried") && time.Now().Before(deadline); {
		got = b.snapshot(t.Context(), snapshotArgs{Full: true})
	}
	expect(got, "", "all tried")
	expect(click("@e1"), "", "Address: http://site.test/\n")
	expect(click("@e2"), tool.ClassEnvironment, "private")
	expect(visit("http://site.test/redirect"), tool.ClassEnvironment, "private")
	expect(visit("https://inner.test/"), tool.ClassEnvironment, "private")
	expect(visit("file://"+file), tool.ClassLasting, "not a web address")
	expect(visit("http://site.test/to-file"), tool.ClassLasting, "does not go to such an address")
	expect(visit("http://site.test/loop"), tool.ClassLasting, "loop")
	expect(visit("http://site.test/missing"), tool.ClassLasting, "HTTP 404")
	b.Web.Timeout = time.Second
	expect(visit("http://site.test/spin"), tool.ClassTransient, "timed out after 1s")
	expect(click("@e1"), tool.ClassLasting, "No page is open")
	b.Web.Timeout = 2 * time.Minute
	expect(visit("http://site.test/bomb"), tool.ClassLasting, "larger than 40 MiB")

	mu.Lock()
	defer mu.Unlock()
	if events := slices.Sorted(maps.Keys(seen)); !slices.Equal(events, []string{"dial 203.0.113.7:80", "resolve inner.test", "resolve site.test", "socket"}) {
		t.Errorf("the network saw %q", events)
	}
}
