package page

import (
	"bytes"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/assay-agent/assay/internal/text"
)

const maxText = 20 << 20

// read goes by the content where it can, since servers often name the wrong type.
func read(source Source, body []byte) (converted string, err error) {
	named, _, _ := mime.ParseMediaType(source.ContentType)
	start := body[:min(len(body), 1024)]
	if at := bytes.Index(start, []byte("%PDF-")); at == 0 || at > 0 && !strings.HasPrefix(named, "text/") {
		converted, err = readPDF(body[at:])
	} else {
		converted, err = readText(source, named, body)
	}
	switch converted = strings.TrimSpace(converted); {
	case err != nil:
		return "", err
	case converted == "":
		return "", Unreadable("It has no text. If scripts draw the page, use browser_navigate.")
	case len(converted) > maxText:
		return "", Unreadable(fmt.Sprintf("Its text is larger than %d MiB, the limit.", maxText>>20))
	}
	return converted, nil
}

func readText(source Source, named string, body []byte) (string, error) {
	sniffed, _, _ := strings.Cut(http.DetectContentType(body), ";")
	isHTML := named == "text/html" || named == "application/xhtml+xml"
	content := decode(body, source.ContentType)
	switch {
	case strings.HasPrefix(sniffed, "image/") && sniffed != "image/bmp": // "BM" also starts words
		return "", Unreadable("It is a picture. Use vision_analyze.")
	case !isHTML && strings.Contains(text.Head(content, 1024), "\x00"):
		return "", Unreadable("It is a binary file (" + sniffed + "). If you need it, download it with the terminal.")
	case isHTML && strings.Contains(content, "<"):
		return readHTML(source, content)
	case (named == "" || named == "application/octet-stream") && strings.HasPrefix(http.DetectContentType([]byte(text.Head(content, 512))), "text/html"):
		return readHTML(source, content)
	}
	return content, nil
}

// decode believes a declared character set unless the bytes show it to be wrong.
func decode(body []byte, contentType string) string {
	encoding, name, _ := charset.DetermineEncoding(body, contentType)
	isUTF8 := utf8.Valid(body) && name != "iso-2022-jp" && bytes.IndexByte(body, 0) < 0
	if !isUTF8 && name != "utf-8" && name != "windows-1252" { // text.Decode tells those two apart
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	return text.Decode(body)
}
