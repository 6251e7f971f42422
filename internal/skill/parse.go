package skill

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// maxFrontMatter bounds the text that is given to the YAML parser.
const maxFrontMatter = 64 << 10

// document is a SKILL.md in the terms of the format.
type document struct {
	name, description, license, compatibility, allowedTools string

	metadata map[string]string
	hasFront bool
	body     string
	bodyLine int
}

// parse never fails: what it cannot read as front matter is body.
func parse(source string) document {
	doc := document{metadata: map[string]string{}}
	body := source
	opening, rest, _ := strings.Cut(strings.TrimLeft(source, " \t\n"), "\n")
	if isFence(opening) {
		if pairs, after := frontMatter(rest); len(pairs) > 0 {
			doc.fill(pairs)
			doc.hasFront, body = true, after
		}
	}
	doc.body = trimBlankLines(body)
	doc.bodyLine = 1 + strings.Count(source[:len(source)-len(doc.body)], "\n")
	return doc
}

func trimBlankLines(s string) string {
	blank := s[:len(s)-len(strings.TrimLeft(s, " \t\n"))]
	return s[strings.LastIndexByte(blank, '\n')+1:]
}

func isFence(line string) bool {
	line = strings.TrimRight(line, " \t\n")
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

type pair struct {
	key   string
	value *yaml.Node
}

// frontMatter splits the text that follows an opening fence.
func frontMatter(s string) (pairs []pair, body string) {
	if front, after, closed := cutAtFence(s); closed {
		// A heading and a blank line before the fence: that is a rule in the body.
		isRule := strings.Contains(front, "\n\n#") && strings.HasSuffix(front, "\n\n")
		if pairs, ok := yamlPairs(front); ok && !isRule {
			return pairs, after
		}
		if !proseAfterGap(front) || endOfKeys(front) == len(front) {
			return loosePairs(front), after
		}
	}
	end := endOfKeys(s)
	return loosePairs(s[:end]), s[end:]
}

func cutAtFence(s string) (front, after string, found bool) {
	end := 0
	for line := range strings.Lines(s) {
		if isFence(line) || strings.TrimRight(line, " \t\n") == "..." {
			return s[:end], s[end+len(line):], true
		}
		if end += len(line); end > maxFrontMatter {
			break
		}
	}
	return "", "", false
}

var keyLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z_][\w.-]*)[ \t]*:`) })

// colourCode matches what comes along when text is copied from a terminal's log.
var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

func isIndented(line string) bool { return line[0] == ' ' || line[0] == '\t' }

// proseAfterGap reports whether a paragraph or heading starts within front.
func proseAfterGap(front string) bool {
	gap := false
	for line := range strings.Lines(front) {
		blank := strings.TrimSpace(line) == ""
		if gap && !blank && !isIndented(line) && !keyLine().MatchString(line) {
			return true
		}
		gap = blank
	}
	return false
}

// endOfKeys finds the end of front matter that was never closed. It goes on
// past a blank line or a comment only for what is plainly another key.
func endOfKeys(s string) int {
	end, offset, afterComment := 0, 0, false
	for line := range strings.Lines(s) {
		gap, commented := offset > end && end > 0, afterComment
		offset += len(line)
		if afterComment = line[0] == '#'; afterComment || !commented && strings.TrimSpace(line) == "" {
			continue
		}
		continues := end > 0 && !commented && (isIndented(line) || !gap && strings.HasPrefix(line, "- "))
		if offset > maxFrontMatter || !continues && !startsKey(line, gap || commented) {
			break
		}
		end = offset
	}
	return end
}

// startsKey, if wary, takes neither "Note: this" nor an address for a key.
func startsKey(line string, wary bool) bool {
	key := keyLine().FindString(line)
	return key != "" && (!wary || key == strings.ToLower(key) && strings.IndexAny(line[len(key):]+"\n", " \n") == 0)
}

func yamlPairs(s string) ([]pair, bool) {
	var root yaml.Node
	if yaml.Unmarshal([]byte(s), &root) != nil || len(root.Content) != 1 || root.Content[0].Kind != yaml.MappingNode {
		return nil, false
	}
	return pairsOf(root.Content[0]), true
}

func pairsOf(mapping *yaml.Node) []pair {
	var pairs []pair
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		pairs = append(pairs, pair{mapping.Content[i].Value, mapping.Content[i+1]})
	}
	return pairs
}

// loosePairs reads each top-level key alone, and takes a value that is not
// YAML, such as one with an unquoted colon, as the text that it is.
func loosePairs(front string) []pair {
	var blocks []string
	for line := range strings.Lines(colourCode().ReplaceAllString(front, "")) {
		if keyLine().MatchString(line) {
			blocks = append(blocks, line)
		} else if len(blocks) > 0 && line[0] != '#' {
			blocks[len(blocks)-1] += line
		}
	}
	var pairs []pair
	for _, block := range blocks {
		key, value, _ := strings.Cut(block, ":")
		if parsed, ok := yamlPairs(key + ": " + strings.ReplaceAll(value, "\n\t", "\n  ")); ok {
			pairs = append(pairs, parsed...)
			continue
		}
		value = strings.Join(strings.Fields(value), " ")
		if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
			value = value[1 : n-1]
		}
		pairs = append(pairs, pair{strings.TrimSpace(key), &yaml.Node{Kind: yaml.ScalarNode, Value: value}})
	}
	return pairs
}

func (d *document) fill(pairs []pair) {
	for _, p := range pairs {
		switch key := strings.ToLower(p.key); {
		case key == "name":
			d.name = flatten(p.value, " ")
		case key == "description":
			d.description = flatten(p.value, " ")
			// YAML takes the end of "fixes bug #12" for a comment; its author did not.
			if p.value.Style == 0 && p.value.LineComment != "" {
				d.description += " " + p.value.LineComment
			}
		case key == "license":
			d.license = flatten(p.value, ", ")
		case key == "compatibility":
			d.compatibility = flatten(p.value, ", ")
		case key == "allowed-tools":
			d.allowedTools = flatten(p.value, " ")
		case key == "metadata" && p.value.Kind == yaml.MappingNode:
			for _, inner := range pairsOf(p.value) {
				d.note(inner)
			}
		default:
			d.note(p)
		}
	}
}

// note keeps a key as metadata. If two differ under one name, both are kept.
func (d *document) note(p pair) {
	value := flatten(p.value, ", ")
	if value == "" || p.key == "" {
		return
	}
	if earlier := d.metadata[p.key]; earlier != "" && earlier != value {
		value = earlier + ", " + value
	}
	d.metadata[p.key] = value
}

// flatten gives any value as a string: a simple list joined by separator, and
// anything deeper as JSON.
func flatten(n *yaml.Node, separator string) string {
	if n.Kind == yaml.AliasNode {
		return aliased(n)
	}
	if n.Kind == yaml.ScalarNode {
		if n.Tag == "!!null" {
			return ""
		}
		return strings.TrimSpace(n.Value)
	}
	var items []string
	for _, item := range n.Content {
		if n.Kind == yaml.MappingNode || item.Kind != yaml.ScalarNode {
			data, _ := json.Marshal(plain(n)) // strings, lists and maps always encode
			return string(data)
		}
		items = append(items, item.Value)
	}
	return strings.Join(items, separator)
}

func plain(n *yaml.Node) any {
	switch n.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for _, p := range pairsOf(n) {
			object[p.key] = plain(p.value)
		}
		return object
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = plain(item)
		}
		return list
	case yaml.AliasNode:
		return aliased(n)
	}
	return n.Value
}

// aliased follows an alias only to a short scalar, so that a small file cannot
// unfold into a huge value.
func aliased(n *yaml.Node) string {
	if n.Alias != nil && n.Alias.Kind == yaml.ScalarNode && len(n.Alias.Value) <= MaxDescription {
		return n.Alias.Value
	}
	return "*" + n.Value
}
