package static

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var errNotWordPiece = errors.New("only BERT's WordPiece tokenizer is supported, as in minishlab/potion-base-8M; serve other models through an /embeddings endpoint")

// tokenizer is BERT's: it normalises, splits at spaces and punctuation, and
// covers each word with the longest pieces that it knows.
type tokenizer struct {
	vocabulary *vocabulary

	Added []struct {
		ID      int32
		Content string
	} `json:"added_tokens"`
	Normalizer struct {
		Type         string
		Clean        bool  `json:"clean_text"`
		SplitChinese bool  `json:"handle_chinese_chars"`
		StripAccents *bool `json:"strip_accents"` // null follows Lowercase
		Lowercase    bool
	}
	Splitter struct{ Type string } `json:"pre_tokenizer"`
	Model    struct {
		Type     string
		Unknown  string `json:"unk_token"`
		Prefix   string `json:"continuing_subword_prefix"`
		MaxRunes int    `json:"max_input_chars_per_word"`
	}
}

func parseTokenizer(data []byte) (*tokenizer, error) {
	before, after, _ := bytes.Cut(data, []byte(`"vocab"`))
	members, ok := bytes.CutPrefix(bytes.TrimLeft(after, ": \t\r\n"), []byte("{"))
	if !ok {
		return nil, errNotWordPiece
	}
	vocabulary, rest, err := parseVocabulary(members)
	if err != nil {
		return nil, err
	}
	t := &tokenizer{vocabulary: vocabulary}
	if err := json.Unmarshal(slices.Concat(before, []byte(`"vocab":{}`), rest), t); err != nil {
		return nil, err
	}
	if t.Model.Type != "WordPiece" || t.Normalizer.Type != "BertNormalizer" || t.Splitter.Type != "BertPreTokenizer" {
		return nil, errNotWordPiece
	}
	return t, nil
}

// encode returns the ids of a text's first tokens, less the unknown ones.
func (t *tokenizer) encode(text string, limit int) []int32 {
	// model2vec cuts a text by characters first, and by tokens afterwards.
	if most := limit * t.vocabulary.medianLength(); len(text) > most {
		runes := []rune(text)
		text = string(runes[:min(most, len(runes))])
	}
	unknown, hasUnknown := t.vocabulary.id([]byte(t.Model.Unknown))
	ids := t.appendText(nil, text)
	return slices.DeleteFunc(ids[:min(limit, len(ids))], func(id int32) bool { return hasUnknown && id == unknown || id < 0 })
}

func (t *tokenizer) appendText(ids []int32, text string) []int32 {
	for _, added := range t.Added {
		if before, after, found := strings.Cut(text, added.Content); found && added.Content != "" {
			return t.appendText(append(t.appendText(ids, before), added.ID), after)
		}
	}
	for word := range strings.FieldsSeq(t.spaced(text)) {
		ids = t.appendWord(ids, word)
	}
	return ids
}

// spaced normalises text, and puts spaces around what is a word by itself.
func (t *tokenizer) spaced(text string) string {
	n := t.Normalizer
	strip := n.Lowercase && n.StripAccents == nil || n.StripAccents != nil && *n.StripAccents
	if strip {
		text = norm.NFD.String(text)
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case n.Clean && isControl(r), strip && r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r):
		case isPunctuation(r), n.SplitChinese && isChinese(r):
			b.WriteString(" " + string(r) + " ")
		case n.Lowercase:
			b.WriteRune(unicode.ToLower(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// appendWord gives -1 for a word that its pieces cannot cover.
func (t *tokenizer) appendWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > t.Model.MaxRunes {
		return append(ids, -1)
	}
	before, prefix := len(ids), ""
	var buffer [64]byte
	for word != "" {
		piece := append(append(buffer[:0], prefix...), word...)
		id, known := t.vocabulary.id(piece)
		for !known {
			_, size := utf8.DecodeLastRune(piece)
			if piece = piece[:len(piece)-size]; len(piece) <= len(prefix) {
				return append(ids[:before], -1)
			}
			id, known = t.vocabulary.id(piece)
		}
		ids, word, prefix = append(ids, id), word[len(piece)-len(prefix):], t.Model.Prefix
	}
	return ids
}

func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return r == 0x7f || r < ' ' && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// isChinese has BERT's own ranges, which are narrower than unicode.Han.
func isChinese(r rune) bool {
	return r >= 0x3400 && (r <= 0x4DBF || 0x4E00 <= r && r <= 0x9FFF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F || 0x2B920 <= r && r <= 0x2CEAF || 0x2F800 <= r && r <= 0x2FA1F)
}
