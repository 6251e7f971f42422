package transfer

import (
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/assay-agent/assay/internal/journal"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const file = "\n" + `{"conversation":"c","id":"7","time":"2023-05-08T13:56:00Z","role":"user","name":"Zoë","text":"a\r\nb é"}` + "\nnonsense\n"
	encoded := func(e encoding.Encoding) string {
		s, _ := e.NewEncoder().String(file)
		return s
	}
	with := func(old, replacement string) string { return strings.ReplaceAll(file, old, replacement) }
	want := journal.Message{Conversation: "c", ID: "7", Time: time.Date(2023, 5, 8, 13, 56, 0, 0, time.UTC), Role: "user", Name: "Zoë", Text: "a\r\nb é"}
	for name, saved := range map[string]string{
		"plain": file, "bom": "\ufeff" + file, "crlf": with("\n", "\r\n"), "cr": with("\n", "\r"), "no last newline": strings.TrimSuffix(file, "\n"),
		"utf-16le": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), "utf-16be": encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"windows-1252": encoded(charmap.Windows1252), "number": with(`"7"`, "7"), "capitals": with(`"role":"user"`, `"Role":"Human"`),
		"offset": with("T13:56:00Z", " 15:56:00.000 +0200"), "more fields": with(`"id"`, `"tags":[1],"id"`),
	} {
		var lines []Line
		for line, err := range Read(iotest.OneByteReader(strings.NewReader(saved))) {
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			line.Message.Time = line.Message.Time.UTC()
			lines = append(lines, line)
		}
		if len(lines) != 2 || !reflect.DeepEqual(lines[0], Line{Number: 2, Message: want}) || lines[1].Number != 3 || lines[1].Err == nil {
			t.Errorf("%s gives %+v", name, lines)
		}
	}
}
