package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/assay-agent/assay/internal/skill/bundle"
)

const (
	timeLimit    = 5 * time.Minute
	maxRedirects = 10
)

// Fetched is the contents of a source. Close it after use.
type Fetched struct {
	*bundle.Tree
	Commit string        // of a repository
	Format bundle.Format // of an archive
	SHA256 string        // of an archive, in hex

	close func()
}

// Close removes what was kept for reading the tree.
func (f Fetched) Close() {
	if f.close != nil {
		f.close()
	}
}

// Get fetches a source. A nil transport is the default one.
func Get(ctx context.Context, s Source, transport http.RoundTripper) (Fetched, error) {
	switch s.Kind {
	case Git:
		return getRepository(ctx, s)
	case Folder:
		tree, err := bundle.ReadFolder(s.Location)
		return Fetched{Tree: tree}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	stream, err := open(ctx, s, transport)
	if err != nil {
		return Fetched{}, err
	}
	defer stream.Close()
	data, err := bundle.ReadLimited(stream)
	if err != nil {
		return Fetched{}, err
	}
	tree, err := bundle.ReadArchive(data)
	return Fetched{Tree: tree, Format: bundle.FormatOf(data), SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}, err
}

func open(ctx context.Context, s Source, transport http.RoundTripper) (io.ReadCloser, error) {
	if s.IsLocal() {
		return os.Open(s.Location)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Location, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // the bytes must be those that a published hash is of
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if len(before) == maxRedirects {
			return errors.New("it redirects without end")
		}
		if !isSecure(next.URL) || next.URL.Scheme != "https" && before[len(before)-1].URL.Scheme == "https" {
			return errors.New("it redirects to an address that is not https")
		}
		return nil
	}}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // the caller names the source
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}
