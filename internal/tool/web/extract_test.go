package web

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web/page"
)

func TestMain(m *testing.M) {
	page.ServeIfConverter()
	m.Run()
}

func newExtractor(timeout time.Duration) *extractor {
	secrets := new(redact.Redactor)
	secrets.Know("MY_KEY", "open sesame")
	return &extractor{Fetcher: Fetcher{Transport: http.DefaultTransport, Timeout: timeout, SecretIn: secrets.KnownIn, Mask: func(s string) string { return s }}}
}

func misbehave(w http.ResponseWriter, r *http.Request) {
	megabyte := make([]byte, 1<<20)
	switch name := r.URL.Path[1:]; name {
	case "declared":
		w.Header().Set("Content-Length", strconv.Itoa(1<<30))
	case "gigabyte", "bomb":
		write := w.Write
		if name == "bomb" {
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			write = packer.Write
		}
		for i := 0; i < 1024 && r.Context().Err() == nil; i++ {
			_, _ = write(megabyte)
		}
	case "drip":
		for ; r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			fmt.Fprint(w, "x")
			_ = http.NewResponseController(w).Flush()
		}
	case "loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "file":
		http.Redirect(w, r, "file:///notes.txt", http.StatusFound)
	case "cut":
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half")
	case "fine":
		fmt.Fprint(w, "fine")
	default:
		status, _ := strconv.Atoi(name)
		w.WriteHeader(status)
	}
}

func TestBadPagesEndInAClassifiedError(t *testing.T) {
	address := serve(t, misbehave)
	for path, want := range map[string]string{
		"declared": "lasting larger than 20 MiB", "gigabyte": "lasting larger than 20 MiB", "bomb": "lasting larger than 20 MiB",
		"drip": "transient timed out after 200ms", "loop": "lasting more than 10 times", "file": "lasting not a web address", "cut": "transient closed before",
		"404": "lasting HTTP 404", "403": "environment HTTP 403", "429": "transient HTTP 429", "503": "transient HTTP 503",
	} {
		timeout := time.Minute
		if path == "drip" {
			timeout = 200 * time.Millisecond
		}
		class, words, _ := strings.Cut(want, " ")
		got := newExtractor(timeout).run(t.Context(), extractArgs{URLs: []string{address + "/" + path}})
		if got.Status != tool.StatusFailed || got.Class != tool.Class(class) || !strings.Contains(got.Text, words) || got.TimedOut != (path == "drip") {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestOneBadAddressDoesNotCostTheOthers(t *testing.T) {
	address := serve(t, misbehave)
	got := newExtractor(time.Minute).run(t.Context(), extractArgs{URLs: []string{address + "/404", address + "/fine?who=me", address + "/?k=open%2520sesame", "file:///notes.txt"}})
	if got.Status != tool.StatusOK || got.Text != "Address: "+address+"/fine\n\nfine" || fmt.Sprint(got.Untrusted) != "["+address+"/fine]" || len(got.Notes) != 3 {
		t.Fatalf("%+v", got)
	}
	for i, want := range []string{"HTTP 404", "holds a secret (MY_KEY)", "not a web address"} {
		if !strings.Contains(got.Notes[i].Text, want) {
			t.Errorf("%q lacks %q", got.Notes[i].Text, want)
		}
	}
}

func TestTheSmallPartsOfALongPageMakeTheWhole(t *testing.T) {
	whole := strings.Repeat("één regel\n", 500) + strings.Repeat("é", 3000)
	var requests atomic.Int32
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); fmt.Fprint(w, whole) })
	e, args, read := newExtractor(time.Minute), extractArgs{URLs: []string{address}}, ""
	for {
		got := e.run(tool.WithOutputLimit(t.Context(), 2001), args)
		_, part, _ := strings.Cut(got.Text, "\n\n")
		if read += part; len(got.ForModel()) > 2001 {
			t.Fatalf("a part has %d bytes", len(got.ForModel()))
		} else if !got.Truncated {
			break
		}
		args.Offset, _ = strconv.Atoi(regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(got.Notes[0].Text)[1])
	}
	if read != whole || requests.Load() != 1 {
		t.Errorf("read %d of %d bytes in %d requests", len(read), len(whole), requests.Load())
	}
}
