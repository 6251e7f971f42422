package app

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/post"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
)

const maxFilesOut = 10

// Compose turns an answer into letters: its text, then a file for each line MEDIA:PATH. A file must
// lie in folder, since Assay reads it outside the sandbox. One that cannot go is named in the text.
func (h Home) Compose(answer, folder string) (letters []post.Letter) {
	var words strings.Builder
	inCode := false
	for line := range strings.Lines(h.Mask(answer)) {
		bare := strings.TrimSpace(line)
		if strings.HasPrefix(bare, "```") {
			inCode = !inCode
		}
		path, isFile := strings.CutPrefix(strings.Trim(bare, "`*"), "MEDIA:")
		if !isFile || inCode {
			words.WriteString(line)
			continue
		}
		path = strings.Trim(path, " `\"'*")
		file, err := post.Letter{}, fmt.Errorf("a message has at most %d files", maxFilesOut)
		if len(letters) < maxFilesOut {
			file, err = h.enclose(path, folder)
		}
		if err != nil {
			fmt.Fprintf(&words, "(The file %s was not sent: %v.)\n", text.Line(path, 200), err)
		} else {
			letters = append(letters, file)
		}
	}
	if said := strings.TrimSpace(words.String()); said != "" {
		letters = append([]post.Letter{{Text: said}}, letters...)
	}
	return letters
}

func (h Home) enclose(path, folder string) (post.Letter, error) {
	data, err := h.readWithin(path, folder)
	switch {
	case err != nil:
		return post.Letter{}, err
	case len(data) == 0:
		return post.Letter{}, errors.New("it is empty")
	case text.MostlyUTF8(data) && len(h.secrets.Find(string(data))) > 0:
		return post.Letter{}, errors.New("it holds a secret")
	}
	kind, _, _ := strings.Cut(http.DetectContentType(data), ";")
	if !strings.HasPrefix(kind, "image/") {
		named, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(path)), ";")
		kind = cmp.Or(named, kind)
	}
	return post.Letter{FileName: text.Line(text.Printable(filepath.Base(path)), 120), FileType: kind, Data: data}, nil
}

func (h Home) readWithin(path, folder string) ([]byte, error) {
	outside := errors.New("only files in the working folder can be")
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, outside
	}
	defer root.Close()
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, errors.New("it does not exist")
	}
	if folder, err = filepath.EvalSymlinks(folder); err != nil || !isWithin(path, folder) || h.hiddenFromCommands(path) {
		return nil, outside
	}
	relative, _ := filepath.Rel(folder, path) // both are absolute
	file, err := root.OpenFile(relative, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	data, err := io.ReadAll(io.LimitReader(file, chat.MaxFileBytes+1))
	if len(data) > chat.MaxFileBytes {
		return nil, fmt.Errorf("it is over %d MiB", chat.MaxFileBytes>>20)
	}
	return data, err
}

// hiddenFromCommands matters for a job that works in the user's home folder, which holds their keys.
func (h Home) hiddenFromCommands(path string) bool {
	for _, hidden := range append(sandbox.DefaultPolicy(os.Getenv).Unreadable, h.homes()...) {
		if target, err := filepath.EvalSymlinks(hidden); err == nil && isWithin(path, target) {
			return true
		}
	}
	return false
}
