package redact

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestKnownInSeesAValueWhateverSurroundsIt(t *testing.T) {
	key := "Zq" + strings.Repeat("7hK2", 6)
	r := new(Redactor)
	r.Know("MY_KEY", key)
	var percent, unicode string
	for _, b := range []byte(key) {
		percent, unicode = percent+fmt.Sprintf("%%%02X", b), unicode+fmt.Sprintf(`\u%04x`, b)
	}
	for text, want := range map[string]string{
		"https://a.test/?api_key=x9" + key:                 "MY_KEY",
		"https://me:x9" + key + "@a.test/":                 "MY_KEY",
		"https://a.test/?off=100%&k=" + percent:            "MY_KEY",
		"https://a.test/?next=" + url.QueryEscape(percent): "MY_KEY",
		`{"note":"` + unicode + `"}`:                       "MY_KEY",
		"https://a.test/?api_key=" + strings.ToLower(key):  "",
		"": "",
	} {
		if got := r.KnownIn(text); got != want {
			t.Errorf("%s holds %q, want %q", text, got, want)
		}
	}
}
