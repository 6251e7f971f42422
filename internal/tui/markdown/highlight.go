package markdown

import (
	"embed"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// Code that is larger, or takes a lexer longer, is shown plain.
const (
	maxHighlightBytes = 64 << 10
	maxHighlightTime  = time.Second
)

//go:embed lexers
var lexerFiles embed.FS

const aliases = " sh=bash shell=bash zsh=bash console=bash py=python python3=python js=javascript jsx=javascript mjs=javascript node=javascript" +
	" ts=typescript tsx=typescript golang=go yml=yaml rs=rust h=c c++=cpp cc=cpp c#=csharp cs=csharp kt=kotlin rb=ruby patch=diff" +
	" dockerfile=docker make=makefile ps1=powershell pwsh=powershell tf=terraform hcl=terraform hs=haskell ex=elixir protobuf=proto" +
	" jsonc=json jsonl=json svg=xml scss=css postgresql=sql mysql=sql sqlite=sql conf=ini "

var (
	lexersMu sync.Mutex
	lexers   map[string]chroma.Lexer
	registry *chroma.LexerRegistry
)

// lexerFor loads a language's rules on first use, and is nil for one that is not known.
func lexerFor(language string) chroma.Lexer {
	name, _, _ := strings.Cut(strings.ToLower(language), " ")
	if _, rest, found := strings.Cut(aliases, " "+name+"="); found {
		name, _, _ = strings.Cut(rest, " ")
	}
	lexersMu.Lock()
	defer lexersMu.Unlock()
	if lexers == nil {
		lexers, registry = map[string]chroma.Lexer{}, chroma.NewLexerRegistry()
		for _, inner := range []string{"bash", "css", "javascript", "json"} { // other lexers hand text to these
			load(inner)
		}
	}
	return load(name)
}

func load(name string) chroma.Lexer {
	if lexers[name] == nil {
		lexer, err := chroma.NewXMLLexer(lexerFiles, "lexers/"+name+".xml")
		if err != nil {
			return nil
		}
		lexers[name] = registry.Register(lexer)
	}
	return lexers[name]
}

// highlight returns a row for each line.
func highlight(pen ink.Pen, language string, lines []string) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		lines[i] = pen.Ink(ink.Plain, line)
	}
	if source := strings.Join(lines, "\n") + "\n"; pen.Colour && len(source) <= maxHighlightBytes {
		if lexer := lexerFor(language); lexer != nil && colour(pen, lexer, source, rows) {
			return rows
		}
	}
	copy(rows, lines)
	return rows
}

// colour fills rows, and reports whether they hold exactly the source.
func colour(pen ink.Pen, lexer chroma.Lexer, source string, rows []string) (whole bool) {
	defer func() { whole = recover() == nil && whole }() // a lexer reports its errors by panicking
	next, err := lexer.Tokenise(nil, source)
	if err != nil {
		return false
	}
	row, deadline := 0, time.Now().Add(maxHighlightTime)
	for token := next(); token != chroma.EOF; token = next() {
		var follows bool
		if source, follows = strings.CutPrefix(source, token.Value); !follows || time.Now().After(deadline) {
			return false
		}
		for i, part := range strings.Split(token.Value, "\n") {
			if row += min(i, 1); part != "" {
				rows[row] += pen.Ink(styleOf(token.Type), part)
			}
		}
	}
	return source == ""
}

func styleOf(token chroma.TokenType) ink.Style {
	switch {
	case token == chroma.KeywordType, token == chroma.NameClass, token.InSubCategory(chroma.NameBuiltin), token == chroma.NameAttribute, token == chroma.GenericSubheading:
		return ink.Cyan
	case token == chroma.KeywordConstant, token.InSubCategory(chroma.LiteralNumber), token == chroma.NameDecorator:
		return ink.Yellow
	case token.InCategory(chroma.Keyword), token == chroma.OperatorWord, token == chroma.CommentPreproc:
		return ink.Magenta
	case token.InSubCategory(chroma.NameFunction), token == chroma.NameTag:
		return ink.Blue
	case token.InSubCategory(chroma.LiteralString), token == chroma.GenericInserted:
		return ink.Green
	case token == chroma.GenericDeleted:
		return ink.Red
	case token.InCategory(chroma.Comment):
		return ink.Dim
	}
	return ink.Plain
}
