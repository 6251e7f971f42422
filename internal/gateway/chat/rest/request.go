package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/text"
)

// Forever is the [Request.Timeout] of a stream that [Client.Open] keeps until its context ends.
const Forever time.Duration = -1

// Request is one call. It has at most one of JSON, Upload and Body.
type Request struct {
	Method string // GET if empty, or POST with a body
	Path   string // below Base, already escaped
	URL    string // a whole address, in place of Path
	Query  url.Values
	Header http.Header // sent wherever the request goes, but not on to another server

	JSON   any
	Upload *Upload
	Body   []byte // Header gives its type

	Timeout time.Duration // 30 seconds if zero, or 3 minutes for a file
	Limit   int64         // of the answer; [chat.MaxEventBytes] if zero
}

// Upload is a multipart form: its fields, and then one file.
type Upload struct {
	Fields map[string]string
	Field  string // the file's
	File   *chat.File
}

func (c *Client) build(ctx context.Context, request Request) (*http.Request, error) {
	body, kind, err := request.encode()
	if err != nil {
		return nil, err
	}
	method, address := http.MethodGet, cmp.Or(request.URL, c.Base+request.Path)
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(request.Method, method), address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if req.URL.RawQuery != "" && len(request.Query) > 0 {
		req.URL.RawQuery += "&"
	}
	req.URL.RawQuery += request.Query.Encode()
	req.Header.Set("User-Agent", "assay")
	if kind != "" {
		req.Header.Set("Content-Type", kind)
	}
	if c.Owns(address) {
		maps.Copy(req.Header, c.Header)
	}
	maps.Copy(req.Header, request.Header)
	return req, nil
}

func (r Request) encode() (body []byte, kind string, err error) {
	switch {
	case r.JSON != nil:
		body, err = json.Marshal(r.JSON)
		return body, "application/json", err
	case r.Upload != nil:
		return r.Upload.encode()
	}
	return r.Body, "", nil
}

func (u *Upload) encode() (body []byte, kind string, err error) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(u.Fields)) {
		if err := form.WriteField(name, u.Fields[name]); err != nil {
			return nil, "", err
		}
	}
	// A line break in the name or the type would start a header of its own.
	part, err := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(u.Field, cmp.Or(text.Line(u.File.Name, 255), "file"))},
		"Content-Type":        {cmp.Or(text.Line(u.File.Type, 255), "application/octet-stream")},
	})
	if err != nil {
		return nil, "", err
	}
	if _, err := part.Write(u.File.Data); err != nil {
		return nil, "", err
	}
	err = form.Close()
	return buffer.Bytes(), form.FormDataContentType(), err
}
