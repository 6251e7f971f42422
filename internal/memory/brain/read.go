package brain

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

const maxPageBytes = 16 << 20

// Entry is a decision, or a list item or paragraph of another page.
type Entry struct {
	ID         string `json:"id"`
	Page       Page   `json:"page"`
	Path       string `json:"path"`
	Date       string `json:"date,omitempty"`
	Text       string `json:"text"`
	Supersedes string `json:"supersedes,omitempty"` // an id
	Settled    bool   `json:"settled"`              // it holds today: not superseded, merely proposed, or a question
	Superseded bool   `json:"superseded,omitempty"`

	file     string   // the name of a file that it has to itself
	mentions []string // the words of its line that says what it supersedes
}

func (e Entry) isCalled(name string) bool {
	name = strings.TrimSuffix(filepath.Base(name), ".md")
	return name == e.ID || name == e.file
}

// Entries reads a page, whoever wrote it. Secrets in it are masked.
func (b Brain) Entries(page Page) ([]Entry, error) {
	path, entries := b.Path(page), []Entry{}
	files := []string{path}
	if isDir(path) {
		listed, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		files = nil
		for _, file := range listed {
			name := strings.ToLower(file.Name())
			if file.Type().IsRegular() && isMarkdown(name) && name != "readme.md" && name != "index.md" && !strings.HasSuffix(name, "template.md") {
				files = append(files, filepath.Join(path, file.Name()))
			}
		}
	}
	for _, file := range files {
		data, err := readPage(b.shelf.Root, file)
		if err != nil {
			return nil, err
		}
		var found []Entry
		switch content := b.shelf.Mask(text.Decode(data)); {
		case page != Decisions:
			found = parseItems(content)
		case file == path:
			found = parseDecisionLog(content)
		case strings.TrimSpace(content) != "":
			found = []Entry{parseDecision(content, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))}
		}
		for _, entry := range found {
			entry.Page, entry.Path, entry.Settled = page, file, entry.Settled && (page == Brief || page == Decisions)
			entries = append(entries, entry)
		}
	}
	for i, newer := range entries {
		for _, word := range newer.mentions {
			if j := slices.IndexFunc(entries, func(e Entry) bool { return e.isCalled(word) }); j >= 0 && j != i {
				entries[i].Supersedes, entries[j].Superseded, entries[j].Settled = entries[j].ID, true, false
			}
		}
	}
	return entries, nil
}

// Read returns the entries of some pages.
func (b Brain) Read(pages ...Page) ([]Entry, error) {
	all := []Entry{}
	for _, page := range pages {
		entries, err := b.Entries(page)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

// Render lays entries out for a person or a model.
func Render(entries []Entry) string {
	var b strings.Builder
	for i, e := range entries {
		if i == 0 || entries[i-1].Page != e.Page {
			fmt.Fprintf(&b, "\n%s\n", e.Page)
		}
		label := strings.TrimSpace(e.ID + " " + e.Date)
		switch {
		case e.Superseded && e.Page == Questions:
			label += " (answered)"
		case e.Superseded:
			label += " (superseded)"
		case e.Supersedes != "" && e.Page == Questions:
			label += " (answers " + e.Supersedes + ")"
		}
		fmt.Fprintf(&b, "  %s: %s\n", label, strings.TrimSpace(text.Indent(e.Text, "    ")))
	}
	return strings.Trim(b.String(), "\n")
}

// openPage opens a page below root. Whoever shares the repository could point
// a symbolic link at any of the user's files, so none is followed.
func openPage(root, path string, flag int) (*os.File, error) {
	for part := path; len(part) > len(root); part = filepath.Dir(part) {
		if info, err := os.Lstat(part); err == nil && !info.Mode().IsRegular() && (part == path || !info.IsDir()) {
			return nil, fmt.Errorf("%s is a link or otherwise not a plain page, so Assay leaves it alone", part)
		}
	}
	tree, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	name, err := filepath.Rel(root, path)
	if err == nil && flag&os.O_CREATE != 0 {
		err = tree.MkdirAll(filepath.Dir(name), 0o777)
	}
	if err != nil {
		return nil, err
	}
	return tree.OpenFile(name, flag, 0o666)
}

// readPage returns nothing for a page that does not exist.
func readPage(root, path string) ([]byte, error) {
	file, err := openPage(root, path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPageBytes+1))
	if len(data) > maxPageBytes {
		return nil, fmt.Errorf("%s is over %d MiB; move its older part to another file", path, maxPageBytes>>20)
	}
	return data, err
}
