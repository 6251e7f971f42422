package scratch

import (
	"errors"
	"io"
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/secret/scan"
	"github.com/assay-agent/assay/internal/text"
)

// overlap is how much of one piece of a file is read again with the next, for a secret that spans the two.
const overlap = 8 << 10

var errSecret = errors.New("it holds a secret")

// secretByName recognises the files whose secrets a search of their text might miss.
func secretByName(name string) bool {
	extension := path.Ext(name)
	return scan.IsEnvFile(name) && !shellscan.Among(extension, ".example .sample .template .dist") ||
		shellscan.Among(extension, ".p12 .pfx .jks .keystore .kdbx .tfstate") ||
		shellscan.Among(path.Base(name), ".netrc .pgpass .git-credentials")
}

// screen passes on each piece that holds no secret.
type screen struct {
	secrets *redact.Redactor
	out     io.Writer
	tail    string
}

func (s *screen) Write(piece []byte) (int, error) {
	if content := text.Decode(piece); !strings.ContainsRune(content, 0) {
		if len(s.secrets.Find(s.tail+content)) > 0 {
			return 0, errSecret
		}
		s.tail = text.Tail(content, overlap)
	}
	return s.out.Write(piece)
}
