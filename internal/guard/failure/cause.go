package failure

import (
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/tool"
)

// cause is finer than a class. When an output shows several, the highest wins:
// a build that failed because a download did is a network failure, and taking a
// passing fault for a lasting one would teach a false lesson.
type cause int

const (
	none cause = iota

	mistake
	notFound
	missingFile
	redCheck

	ambiguous // worded the same for a passing and a lasting fault

	unset
	lacking
	denied
	missingProgram

	busy
	overloaded
	dropped
	slow
	unreachable
	unresolved
	timedOut // stopped from outside, so that the output says nothing of why
)

func (c cause) class() tool.Class {
	switch {
	case c >= busy:
		return tool.ClassTransient
	case c >= unset:
		return tool.ClassEnvironment
	case c >= mistake && c != ambiguous:
		return tool.ClassLasting
	}
	return tool.ClassUnknown
}

// wordings lists, in lower case and between bars, how programs word each cause.
// A phrase matches from the start of a word. None is a bare "timeout" or "503",
// which are as likely to be a name or a value.
var wordings = [...]string{
	unresolved: `could not resolve host|could not resolve proxy|couldn't resolve host|temporary failure in name resolution|
		temporary failure resolving|name or service not known|nodename nor servname|no such host|unable to resolve host|
		eai_again|gaierror|enotfound|server misbehaving|dial tcp: lookup|no address associated with hostname`,
	unreachable: `connection refused|econnrefused|couldn't connect to|could not connect to|failed to connect to|unable to connect to|
		cannot connect to|can't connect to|network is unreachable|network is down|no route to host|host is down|enetunreach|ehostunreach|
		failed to establish a new connection|nothing is listening|connectionrefusederror|connectionerror|connecterror|
		connect call failed|fetch failed|network error|connection error|connection failed`,
	slow: `timed out|etimedout|esockettimedout|i/o timeout|deadline exceeded|handshake timeout|timeout exceeded|timeout expired|
		timeout was reached|network timeout|connection timeout|read timeout|request timeout|timeouterror|timeoutexpired|
		error 124|operation too slow|aborted due to timeout|timeout waiting|timeout while|timeout after`,
	dropped: `connection reset|connectionreseterror|connectionabortederror|brokenpipeerror|econnreset|econnaborted|connection aborted|connection closed|connection lost|lost connection|broken pipe|
		socket hang up|empty reply from server|remote end hung up|remote end closed|closed connection|other side closed|transfer closed with|
		bytes missing|retrieval incomplete|early eof|unexpected disconnect|recv failure|send failure|incompleteread|ssl_error_syscall|
		unexpected eof while reading|non-properly terminated|rpc failed|stream error|stale file handle|transport endpoint is not connected`,
	overloaded: `too many requests|rate limit exceeded|rate limit reached|rate limited|rate-limited|service unavailable|bad gateway|
		gateway timeout|gateway time-out|internal server error|temporarily unavailable|try again later|is overloaded|is starting up`,
	busy: `database is locked|table is locked|could not get lock|could not acquire|failed to get lock|failed to acquire|unable to acquire|
		lock is held|locked by another|another git process|.lock': file exists|could not lock config file|.lock' exists|filelock|is locked|waiting for lock|deadlock detected|
		resource busy|text file busy|ebusy|eagain|address already in use|eaddrinuse|blockingioerror|too many open files|too many connections`,

	missingProgram: `command not found|executable file not found|bad interpreter|required file not found`,
	denied:         `permission denied|operation not permitted|read-only file system`,
	lacking: `is not installed|not found in path|no module named|cannot find package '|cannot find module|error while loading shared libraries|
		cannot open shared object|exec format error|cannot execute|ebadengine|ebadplatform|requires go >=|externally-managed-environment|
		eacces|eperm|access denied|must be root|are you root|must be run as root|password is required|dubious ownership|insufficient permission|
		no space left|enospc|quota exceeded|file too large|out of memory|cannot allocate memory|memory exhausted|memoryerror|
		authentication failed|authentication required|could not read username|could not read password|terminal prompts disabled|
		eneedauth|not logged in|bad credentials|invalid api key|missing api key|unable to locate credentials|host key verification failed|
		identity unknown|please tell me who you are|unable to auto-detect email|gpg failed to sign|no secret key|
		parameter not set|parameter null or not set|unbound variable|failure writing output|cannot run |
		certificate problem|certificate verify failed|certificate verification failed|self-signed certificate|self signed certificate|
		signed by unknown authority|unable to get local issuer|certificate has expired|unable to verify the first|requires cgo|
		requires a different python|requires python|toolchain not available|cannot find goroot|unable to start editor|problem with the editor|editor unset|terminal is dumb|
		no such device or address|permissionerror|empty ident|no email was given|disabled by goproxy|ensurepip is not|unsupported locale|
		not a tty|not a terminal|cannot open display`,

	// These count only on a line that names a variable or a secret.
	unset: `not set|must be set|is unset|is required|not defined|is missing|is empty|environment variable|env var|keyerror`,

	// pip says this both of a package that does not exist and of an index that is down.
	ambiguous: `from versions: none`,

	redCheck: `--- fail|fail:|failed (failures|failed (errors|assertionerror|assertion failed|assertion ` + "`" + `|err_assertion|not ok |tests failed|test failed|
		test result: failed|failures =|[build failed]|[setup failed]|syntax error|syntaxerror|indentationerror|parse error|
		undefined:|undefined reference|undeclared|declared and not used|imported and not used|cannot use |could not compile|error ts|error[e`,
	missingFile: `no such file`,
	notFound: `not found|does not exist|doesn't exist|no longer exists|no such |no matching |could not find|cannot find|couldn't find|
		can't open|couldn't open|no stash|no configured|no valid |no test specified`,
	mistake: `unknown option|unknown flag|unknown switch|unknown command|unknown argument|unknown revision|unknown predicate|unknown directive|
		is unknown|illegal format|unrecognized |unrecognised |illegal option|invalid |bad option|bad substitution|bad revision|bad object|bad range|usage:|--help' for more|
		flag provided but not defined|requires an argument|requires a value|missing operand|missing argument|missing script|extra operand|
		is not a |not a valid|not a git repository|not a directory|is a directory|directory not empty|file exists|already exists|are the same file|
		omitting directory|did not match|ambiguous argument|does not appear to be|does not match|does not have any commits|no rule to make target|
		missing separator|no targets specified|unterminated|unmatched|unexpected token|unexpected end of|unexpected eof while looking|
		malformed|unsupported protocol|not supported|url rejected|division by zero|expression expected|operator expected|
		merge conflict|non-fast-forward|[rejected]|would be overwritten|nothing to commit|patch does not apply|not something we can merge|
		no required module|is not in std|import cycle|no go files|does not contain main module|errors parsing|panic:|
		ejsonparse|eresolve|etarget|eusage|typeerror|nameerror|valueerror|keyerror|indexerror|attributeerror|importerror|referenceerror|
		rangeerror|zerodivisionerror|recursionerror|jsondecodeerror|unicodedecodeerror|
		expected |missing |bad |not in gzip|--help' or|no url specified|wrong type|wrong number|too few |too many arguments|out of range|
		expecting |there is no |no package |too many levels|all goroutines are asleep|conflict (|unmerged|no changes added|nothing added to commit|
		no upstream|no tracking information|not fully merged|ignored by one of|aborting commit|nothing specified|not currently on a branch|did not contain|
		did not find|not allowed|is not defined|found packages|matched no packages|no tests ran`,
}

type phrase struct {
	text  string
	cause cause
}

// phrases indexes the wordings by how they start, so that one pass over an
// output tries them all.
var phrases = sync.OnceValue(func() *[buckets][]phrase {
	var index [buckets][]phrase
	for c, list := range wordings {
		for text := range strings.SplitSeq(list, "|") {
			if text = strings.TrimLeft(text, "\n\t"); text != "" {
				index[bucket(text)] = append(index[bucket(text)], phrase{text, cause(c)})
			}
		}
	}
	return &index
})

const (
	phraseKey = 3 // bytes; no phrase is shorter
	buckets   = 1 << 10
)

func bucket(s string) int { return (int(s[0])*961 + int(s[1])*31 + int(s[2])) % buckets }

// statusCause is the cause that an HTTP status stands for.
func statusCause(status string) cause {
	switch {
	case status == "501", status == "505":
		return mistake
	case status[0] == '5', status == "408", status == "425", status == "429":
		return overloaded
	case status == "401", status == "403", status == "407":
		return lacking
	case status == "404", status == "410":
		return notFound
	}
	return mistake
}

// exitCause is what an exit code means by convention.
func exitCause(code int) cause {
	switch code {
	case 75: // EX_TEMPFAIL
		return busy
	case 124: // timeout(1)
		return timedOut
	case 126, 127:
		return lacking
	}
	return none
}
