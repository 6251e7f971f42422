package page

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	ServeIfConverter()
	m.Run()
}

var prose = strings.Repeat("<p>The harbour was dredged in spring, and the ferries, which had lain idle, ran again by June.</p>", 30)

func TestHTMLKeepsWhatMatters(t *testing.T) {
	for name, c := range map[string]struct{ html, want, unwanted string }{
		"an article": {
			`<title>News</title><nav><a href="/">Menu</a></nav><div class="sidebar">Buy now</div><article>` + prose + `<a href="../b?x=1">next</a><script>track()</script></article>`,
			"Title: News\n|[next](https://site.test/b?x=1)", "Menu|Buy now|track",
		},
		"a table without a heading row": {`<table><tr><td>a<td>b<tr><td>1<td>2</table>`, "a ¦ b ¦\n|¦ 1 ¦ 2 ¦", ""},
		"blocks in cells":               {`<table><tr><th>k<th>v<tr><td><h3>os</h3><td><ul><li>linux<li>mac</ul></table>`, "¦ os ¦ • linux • mac ¦", ""},
		"a bar in a cell":               {`<table><tr><th>k<th>v<tr><td>a|b<td>c<br>d</table>`, `a\¦b|d ¦`, ""},
		"spans":                         {`<table><tr><th>k<th>v<tr><td rowspan=2>a<td>1<tr><td>2</table>`, "¦ a ¦ 2 ¦", ""},
		"a table for layout":            {`<table><tr><td>left<td>right<td><table><tr><th>k<th>v<tr><td>1<td>2</table></table>`, "left\n\nright|¦ 1 ¦ 2 ¦", ""},
		"a table that readability drops": {
			`<article>` + prose + `</article><div class="sidebar"><table><tr><th>Port<th>Depth<tr><td>Oslo<td>11</table></div>`, "¦ Oslo ¦ 11 ¦|harbour", "",
		},
		"a listing":         {`<p>Releases, newest first.</p><ul class="menu">` + strings.Repeat(`<li><a href="/r">version 1.2</a>`, 40) + `</ul>`, "version 1.2", ""},
		"only a menu":       {`<nav><a href="/a">Alpha</a></nav>`, "Alpha", ""},
		"code":              {`<article>` + prose + "<pre><code class=\"language-go\">a := 1\nb := 2</code></pre></article>", "```go\na := 1\nb := 2\n```", ""},
		"a picture as data": {`<p>x<img alt="dot" src="data:image/png;base64,AAAA"></p>`, "x", "AAAA"},
		"a base":            {`<base href="https://other.test/d/"><a href="e">e</a>`, "(https://other.test/d/e)", ""},
	} {
		got, err := read(Source{URL: "https://site.test/a/", ContentType: "text/html"}, []byte(c.html))
		got = strings.ReplaceAll(got, "|", "¦")
		for want := range strings.SplitSeq(c.want, "|") {
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("%s lacks %q (%v):\n%s", name, want, err, got)
			}
		}
		for unwanted := range strings.SplitSeq(c.unwanted, "|") {
			if unwanted != "" && strings.Contains(got, unwanted) {
				t.Errorf("%s has %q:\n%s", name, unwanted, got)
			}
		}
	}
}

func TestTypesAndCharacterSets(t *testing.T) {
	late := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=iso-8859-1", "<p>caf\xe9", "café"},
		{"text/html; charset=iso-8859-1", "<p>café", "café"},
		{"text/html; charset=utf-8", "<p>caf\xe9", "café"},
		{"text/html", late + "<p>café", "café"},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"text/plain; charset=windows-1251", "\xe4\xe0", "да"},
		{"text/html", "\xff\xfe<\x00p\x00>\x00\xe9\x00", "é"},
		{"", "<!doctype html><b>bold</b>", "**bold**"},
		{"application/json", `{"a": "<b>_x_</b>"}`, `{"a": "<b>_x_</b>"}`},
		{"text/plain", "<html>shown as text", "<html>shown as text"},
		{"image/png", "\x89PNG\r\n\x1a\n", "It is a picture. Use vision_analyze."},
		{"text/plain", "PK\x03\x04\x00\x01\x02", "It is a binary file (application/zip). If you need it, download it with the terminal."},
		{"text/html", "<title>App</title><div id=root></div><script>draw()</script>", "It has no text. If scripts draw the page, use browser_navigate."},
		{"text/html", strings.Repeat("<div>", 100_000), "Its elements are nested too deeply to be read. Try browser_navigate."},
	} {
		got, err := read(Source{ContentType: c.contentType}, []byte(c.body))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s %.40q: got %q", c.contentType, c.body, got)
		}
	}
}

func pdfOf(pages, content string) []byte {
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write([]byte(content))
	packer.Close()
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>", pages,
		"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>>",
		fmt.Sprintf("<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream", packed.Len(), packed.Bytes()),
	}
	file, index := "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%s%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, index, len(file))
}

const onePage = "<</Type/Pages/Count 1/Kids[3 0 R]>>"

func TestPDFsHaveTheirWordsAndLines(t *testing.T) {
	file := pdfOf(onePage, `BT /F 10 Tf 50 700 Td [(Ti)20(des)-300(of)-300(caf\351)] TJ 0 -14 Td (Oslo) Tj 100 0 Td (11) Tj ET`)
	for _, body := range [][]byte{file, append([]byte("\xef\xbb\xbf\n"), file...), append(bytes.Clone(file), make([]byte, 500)...), bytes.Replace(file, []byte("1.4"), []byte("2.0"), 1)} {
		if got, err := Convert(t.Context(), Source{ContentType: "application/octet-stream"}, body, time.Minute); got != "[Page 1]\nTides of café\nOslo  11" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestBadFilesEndWithinTheLimits(t *testing.T) {
	whole := pdfOf(onePage, "BT /F 10 Tf (x) Tj ET")
	for name, c := range map[string]struct {
		body  []byte
		limit time.Duration
		want  string
	}{
		"cut short":          {whole[:len(whole)/2], time.Minute, "damaged"},
		"a scan":             {pdfOf(onePage, "q Q"), time.Minute, "scan"},
		"a huge count":       {pdfOf("<</Type/Pages/Count 999999999/Kids[3 0 R]>>", ""), time.Minute, "5000 pages"},
		"a loop of pages":    {pdfOf("<</Type/Pages/Count 1/Kids[2 0 R]>>", ""), 300 * time.Millisecond, ""},
		"a table that grows": {[]byte("<table><tr><td colspan=2000000000 rowspan=2000000000>a<td>b</table>"), 300 * time.Millisecond, "the limits"},
	} {
		_, err := Convert(t.Context(), Source{ContentType: "text/html"}, c.body, c.limit)
		if unreadable, ok := errors.AsType[Unreadable](err); !ok || !strings.Contains(string(unreadable), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
