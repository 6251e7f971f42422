package backup

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/fsutil"
)

const draftPrefix = ".assay-backup-"

// Draft is an archive that is being written. Nothing has its name until Finish.
type Draft struct {
	Manifest Manifest
	Notes    []string // what was left out, or is not stored as it was found

	path    string
	scratch *os.File // locked, which tells it from what a killed backup left
	file    *os.File
	buffer  *bufio.Writer
	zip     *zip.Writer
}

// Create starts the archive that will be at path. Close it after use.
func Create(path string) (*Draft, error) {
	sweep(filepath.Dir(path))
	dir, err := os.MkdirTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return nil, err
	}
	d := &Draft{Manifest: Manifest{Format: Format}, path: path}
	if d.scratch, err = fsutil.ShareDir(dir); err != nil {
		d.scratch, err = os.Open(dir) // a network drive may have no locks
	}
	if err == nil {
		d.file, err = os.OpenFile(filepath.Join(dir, "archive"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	d.buffer = bufio.NewWriterSize(d.file, 256<<10)
	d.zip = zip.NewWriter(d.buffer)
	packer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	d.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		packer.Reset(w)
		return packer, nil
	})
	return d, nil
}

// sweep removes the drafts of backups that were killed.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		draft := filepath.Join(dir, entry.Name())
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), draftPrefix) {
			continue
		}
		if _, err := os.Lstat(filepath.Join(draft, "archive")); err != nil {
			continue // it is being made, and not locked yet
		}
		if lock, err := fsutil.OwnDir(draft); err == nil {
			_, _ = os.RemoveAll(draft), lock.Close()
		}
	}
}

// Scratch is a private folder that goes when the draft is closed.
func (d *Draft) Scratch() string { return d.scratch.Name() }

// Close removes all but a finished archive.
func (d *Draft) Close() {
	_, _, _ = d.file.Close(), os.RemoveAll(d.Scratch()), d.scratch.Close()
}

func (d *Draft) add(e Entry) error {
	if d.Manifest.Entries = append(d.Manifest.Entries, e); len(d.Manifest.Entries) > MaxEntries {
		return errTooMany
	}
	return nil
}

func (d *Draft) addFile(ctx context.Context, name string, info fs.FileInfo, contents io.Reader) error {
	header := &zip.FileHeader{Name: filesPrefix + name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode().Perm())
	member, err := d.zip.CreateHeader(header)
	if err != nil {
		return err
	}
	size, sum, err := copyHashed(ctx, member, contents)
	if err != nil {
		return err
	}
	return d.add(Entry{Path: name, Kind: File, Mode: info.Mode().Perm(), Modified: info.ModTime().UTC(), Size: size, SHA256: sum})
}

// Finish reads the archive back, as a restore would, and only then gives it its name.
func (d *Draft) Finish(ctx context.Context) error {
	member, err := d.zip.CreateHeader(&zip.FileHeader{Name: manifestName, Method: zip.Deflate, Modified: d.Manifest.Created})
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(member).Encode(d.Manifest), d.zip.Close(), d.buffer.Flush(), d.file.Sync(), d.file.Close()); err != nil {
		return err
	}
	_, size := d.Manifest.Totals()
	written, err := Open(ctx, d.file.Name(), max(size, 1))
	if err != nil {
		return err
	}
	written.Close()
	defer fsutil.Sync(filepath.Dir(d.path))
	return os.Rename(d.file.Name(), d.path)
}

func copyHashed(ctx context.Context, to io.Writer, from io.Reader) (size int64, sum string, err error) {
	const stride = 8 << 20 // between looks at ctx
	hash := sha256.New()
	for err == nil {
		var n int64
		if err = ctx.Err(); err == nil {
			n, err = io.CopyN(io.MultiWriter(to, hash), from, stride)
		}
		size += n
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, hex.EncodeToString(hash.Sum(nil)), err
}
