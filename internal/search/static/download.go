package static

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const stallTimeout = 30 * time.Second

var errStalled = fmt.Errorf("the server sent nothing for %s", stallTimeout)

// Hub is a server of models that speaks as Hugging Face does.
type Hub struct {
	URL      string
	Progress func(done, total int64) // in bytes
}

type remoteFile struct {
	name, url string
	size      int64
	hash      string // SHA-256, or for a small file its id in git
}

// Download puts a model into dir, each file checked against the hash that the
// hub publishes for it. It takes up where an earlier attempt stopped.
func (h Hub) Download(ctx context.Context, model, dir string) error {
	var files []remoteFile
	var total, done int64
	revision := "main"
	for _, name := range []string{configFile, tokenizerFile, matrixFile} {
		file, commit, err := h.describe(ctx, model, revision, name)
		if err != nil {
			return err
		}
		files, total, revision = append(files, file), total+file.size, cmp.Or(commit, revision)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, errors.New("another process is downloading it"))
	}
	defer lock.Close()
	// Nothing is replaced until all is there, so that a model in use stays whole.
	parts := map[string]string{}
	for _, file := range files {
		if path := filepath.Join(dir, file.name); !file.matches(path) {
			parts[path] = path + "." + file.hash[:12] + ".part"
			if err := file.fetch(ctx, parts[path], func(have int64) { h.Progress(done+have, total) }); err != nil {
				return fmt.Errorf("%s: %w", file.name, err)
			}
		}
		done += file.size
		h.Progress(done, total)
	}
	for path, part := range parts {
		if err := os.Rename(part, path); err != nil {
			return err
		}
	}
	return nil
}

func (h Hub) describe(ctx context.Context, model, revision, name string) (file remoteFile, commit string, err error) {
	file = remoteFile{name: name, url: strings.TrimRight(h.URL, "/") + "/" + model + "/resolve/" + revision + "/" + name}
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, file.url, nil)
	if err != nil {
		return file, "", err
	}
	// A large file's hash is in the redirect to where it is stored.
	const mostRedirects = 5
	client := http.Client{Timeout: stallTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.Response.Header.Get("X-Linked-Size") != "" || len(via) > mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := client.Do(req)
	if err != nil {
		return file, "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return file, "", fmt.Errorf("%s answered %s", file.url, resp.Status)
	}
	header := resp.Header.Get
	file.hash = strings.Trim(strings.TrimPrefix(cmp.Or(header("X-Linked-Etag"), header("Etag")), "W/"), `"`)
	file.size, err = strconv.ParseInt(cmp.Or(header("X-Linked-Size"), header("Content-Length")), 10, 64)
	if sum, hexErr := hex.DecodeString(file.hash); err != nil || hexErr != nil || len(sum) != sha1.Size && len(sum) != sha256.Size {
		return file, "", fmt.Errorf("the hub gives no size or hash to check %s by", file.url)
	}
	return file, header("X-Repo-Commit"), nil
}

func (f remoteFile) matches(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	if len(f.hash) == 2*sha1.Size {
		hash = sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", f.size)
	}
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == f.hash
}

func (f remoteFile) fetch(ctx context.Context, part string, progress func(have int64)) error {
	file, err := os.OpenFile(part, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	have, err := file.Seek(0, io.SeekEnd)
	if err == nil && have < f.size {
		err = f.appendRest(ctx, file, have, progress)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if !f.matches(part) {
		return errors.Join(errors.New("what arrived does not match its hash, and was thrown away"), os.Remove(part))
	}
	return nil
}

func (f remoteFile) appendRest(ctx context.Context, file *os.File, have int64, progress func(int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return err
	}
	if have > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK { // all of it, whatever was asked for
		have, err = 0, file.Truncate(0)
	} else if resp.StatusCode != http.StatusPartialContent {
		return fmt.Errorf("the server answered %s", resp.Status)
	}
	for err == nil && have < f.size {
		var n int64
		n, err = io.CopyN(file, resp.Body, min(32<<10, f.size-have))
		have += n
		watchdog.Reset(stallTimeout)
		progress(have)
	}
	if err != nil {
		return fmt.Errorf("it broke off after %d of %d bytes: %w", have, f.size, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}
