// Package skill keeps a library of skills in the agentskills.io format.
//
// Files are read leniently and written strictly. The folders are the only
// truth: every call looks at them first, and the search index is derived.
// Nothing here knows how far a skill is trusted, which comes from the journal.
package skill

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/assay-agent/assay/internal/text"
)

// FileName is the file that makes a folder a skill. Case is ignored on reading.
const FileName = "SKILL.md"

// DirVariable stands for the skill's own folder in its text.
const DirVariable = "${HERMES_SKILL_DIR}"

// knownAs is the key in metadata that keeps a name which the format does not allow.
const knownAs = "known-as"

// The limits of a skill. The first three are the format's, in characters.
const (
	MaxName          = 64
	MaxDescription   = 1024
	MaxCompatibility = 500
	MaxFileBytes     = 1 << 20
)

// Skill is one folder of the library.
type Skill struct {
	Name        string
	Description string   // on one line
	Category    string   // the folders above it, such as "ops/cloud"
	Path        string   // of its SKILL.md
	ID          string   // its folder within the library, such as "ops/cloud/deploy"
	Ref         string   // what to ask Get for: Name, or ID if the name is shared
	Platforms   []string // the systems that it is for; empty for all
	Needs       Needs
	host        *Host

	// Only Get and the methods that write fill in the rest.
	Body     string            // the instructions, without the front matter
	BodyLine int               // the line of the file on which Body starts
	Metadata map[string]string // with the top-level keys that the format lacks
}

// Dir returns the skill's folder.
func (s Skill) Dir() string { return filepath.Dir(s.Path) }

// Whole returns the skill with its body, which a list or a search leaves out.
func (s Skill) Whole() (Skill, error) {
	if s.BodyLine > 0 {
		return s, nil
	}
	return s.Reread()
}

// Reread returns the skill as its file now is.
func (s Skill) Reread() (Skill, error) {
	now, err := load(filepath.Dir(s.Dir()), filepath.Base(s.Dir())+"/"+filepath.Base(s.Path))
	s.Description, s.Platforms, s.Body, s.BodyLine, s.Metadata = now.Description, now.Platforms, now.Body, now.BodyLine, now.Metadata
	s.Needs = now.Needs
	return s, err
}

// Check returns the command with which the skill's author says it can be checked, or "".
func (s Skill) Check() string { return strings.TrimSpace(s.Metadata["check"]) }

// load reads the SKILL.md at file, a slash-separated path below root.
func load(root, file string) (Skill, error) {
	s := at(root, file)
	source, err := readSource(s.Path)
	if err != nil {
		return s, err
	}
	doc := parse(source)
	if doc.name == s.Name {
		doc.name = doc.metadata[knownAs]
	}
	s.Name = text.Printable(text.Line(cmp.Or(doc.name, s.Name), 2*MaxName))
	s.Description = text.Printable(text.Line(cmp.Or(doc.description, firstParagraph(doc.body)), MaxDescription))
	s.Ref, s.Body, s.BodyLine, s.Metadata = s.Name, doc.body, doc.bodyLine, doc.metadata
	s.Platforms, s.Needs = wordsOf(doc.metadata["platforms"]), needsOf(doc.metadata)
	return s, nil
}

// at returns what the place of a SKILL.md says about its skill.
func at(root, file string) Skill {
	id := path.Dir(file)
	category, folder := path.Split(id)
	return Skill{Name: folder, ID: id, Category: strings.TrimSuffix(category, "/"), Path: filepath.Join(root, file)}
}

func readSource(path string) (string, error) {
	data, err := readBytes(os.OpenFile, path)
	if err != nil {
		return "", err
	}
	// A stray zero byte is damage to a text, unless other control bytes come with it.
	decoded := text.Decode(data)
	source := strings.ReplaceAll(decoded, "\x00", "")
	switch {
	case len(source) < len(decoded) && strings.ContainsFunc(source, func(r rune) bool { return r < '\t' }):
		return "", errNotText
	case strings.TrimSpace(source) == "":
		return "", errors.New("the file is empty")
	}
	return source, nil
}

type opener func(name string, flag int, perm fs.FileMode) (*os.File, error)

func readText(open opener, name string) (string, error) {
	data, err := readBytes(open, name)
	if err != nil {
		return "", err
	}
	source := text.Decode(data)
	if strings.ContainsRune(source, 0) {
		return "", errNotText
	}
	return source, nil
}

func readBytes(open opener, name string) ([]byte, error) {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not hang the reader
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > MaxFileBytes:
		return nil, errTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, MaxFileBytes))
	return data.Bytes(), err
}

var (
	errNotText  = errors.New("the file is not text")
	errTooLarge = errors.New("the file is over the limit of 1 MiB; split it into smaller files")
)

const unreadable = "it cannot be read: "

// reason words an error for a message that already names the path.
func reason(err error) string {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Sprint(unreadable, cause.Err)
	}
	return err.Error()
}

// firstParagraph stands in for a missing description.
func firstParagraph(body string) string {
	const length = 200
	heading := ""
	for paragraph := range strings.SplitSeq(body, "\n\n") {
		paragraph = strings.TrimSpace(paragraph)
		for strings.HasPrefix(paragraph, "#") {
			var line string
			line, paragraph, _ = strings.Cut(paragraph, "\n")
			heading = cmp.Or(heading, strings.TrimLeft(line, "# "))
		}
		if strings.ContainsFunc(paragraph, unicode.IsLetter) {
			return text.Line(paragraph, length)
		}
	}
	return text.Line(heading, length)
}

// tags returns the skill's own keywords, wherever it keeps them.
func (s Skill) tags() string {
	return strings.Join(append(itemsOf(fieldsOf(s.Metadata["hermes"])["tags"]), s.Metadata["tags"], s.Metadata["keywords"]), " ")
}

// wordsOf returns the runs of letters and digits in s, in lower case.
func wordsOf(s string) []string {
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return nil
	}
	return words
}
