package disk

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/surgical/noise"
)

// Span chooses lines of a file.
type Span struct {
	Path  string
	First int // counted from 1
	Count int
	Bytes int // no line is begun, nor kept longer, than this allows

	// Outline, if set, is the file's name within its project. If by that or by
	// its text a long file is noise, its outline is returned instead.
	Outline string
}

// minOutlined is the size, in bytes, up to which even noise is simply read.
const minOutlined = 8000

// Page is some lines of a file, or the names in a folder.
type Page struct {
	Folder bool
	Lines  []string // without their line ends
	Total  int      // the number of lines, or -1 if there are too many to count

	Noise noise.Kind // if set, Lines are an outline, and have their numbers
	Size  int64
}

// ReadPage reads part of a text file or lists part of a folder.
func (d *Disk) ReadPage(ctx context.Context, span Span) (Page, error) {
	v := d.veil()
	if err := v.check(span.Path); err != nil {
		return Page{}, err
	}
	if info, err := os.Stat(span.Path); err == nil && info.IsDir() {
		names, err := v.list(span.Path)
		if err != nil {
			return Page{}, explain("list", span.Path, err)
		}
		rest := names[min(span.First-1, len(names)):]
		return Page{Folder: true, Lines: rest[:min(span.Count, len(rest))], Total: len(names)}, nil
	}
	file, info, err := open(span.Path)
	if err != nil {
		return Page{}, d.suggest(span.Path, err)
	}
	defer file.Close()

	huge, sample := info.Size() > MaxFileSize, int64(MaxFileSize)
	if huge {
		sample = textfile.SniffSize
	}
	data, err := io.ReadAll(io.LimitReader(file, sample))
	if err != nil {
		return Page{}, explain("read", span.Path, err)
	}
	decoded, ok := textfile.Decode(data)
	if !ok || huge && bytes.IndexByte(data, 0) >= 0 {
		mediaType, _, _ := strings.Cut(http.DetectContentType(data), ";")
		return Page{}, fmt.Errorf("%s is a binary file (%s, %d bytes), not text; use a program that reads it in the terminal", span.Path, mediaType, info.Size())
	}
	if span.Outline != "" && info.Size() > minOutlined {
		if kind := noise.Of(span.Outline, decoded.Text); kind != "" {
			page := Page{Noise: kind, Lines: noise.Outline(decoded.Text), Size: info.Size(), Total: -1}
			if !huge {
				page.Total = strings.Count(strings.TrimSuffix(decoded.Text, "\n"), "\n") + 1
			}
			return page, nil
		}
	}
	var source io.Reader = strings.NewReader(decoded.Text)
	if huge {
		source = io.MultiReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))), file)
	}
	page, err := span.cut(ctx, bufio.NewReaderSize(source, 64<<10), !huge)
	if err != nil {
		return Page{}, explain("read", span.Path, err)
	}
	return page, nil
}

// cut takes the span's lines, and reads on to count the rest if asked to.
func (span Span) cut(ctx context.Context, source *bufio.Reader, countAll bool) (Page, error) {
	var page Page
	for room := span.Bytes; ctx.Err() == nil; page.Total++ {
		if _, err := source.Peek(1); errors.Is(err, io.EOF) {
			return page, nil
		}
		full := len(page.Lines) == span.Count || room <= 0
		if full && !countAll {
			page.Total = -1
			return page, nil
		}
		keep := 0
		if !full && page.Total+1 >= span.First {
			keep = span.Bytes
		}
		line, err := readLine(source, keep)
		if err != nil {
			return Page{}, err
		}
		if keep > 0 {
			page.Lines, room = append(page.Lines, line), room-len(line)-1
		}
	}
	return Page{}, ctx.Err()
}

// readLine consumes a line of any length and returns up to keep bytes of it.
func readLine(source *bufio.Reader, keep int) (string, error) {
	var line []byte
	for {
		piece, err := source.ReadSlice('\n')
		line = append(line, piece[:min(len(piece), keep-len(line))]...)
		switch {
		case err == nil, errors.Is(err, io.EOF):
			return strings.TrimSuffix(strings.TrimSuffix(string(line), "\n"), "\r"), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}
