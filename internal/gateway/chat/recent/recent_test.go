package recent

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

func TestOnlyTheLatestAddressedPlacesAreKept(t *testing.T) {
	var marks Marks
	for i := range 3 * Max {
		marks.Note(chat.Address{Chat: fmt.Sprint(i)}, "1", true)
		marks.Note(chat.Address{Chat: "chatter"}, "1", false)
		marks.Note(chat.Address{Chat: "owner"}, fmt.Sprint(200-i), true)
	}
	if len(marks) != Max || marks.index(chat.Address{Chat: "chatter"}) >= 0 || marks[0].Last != "200" {
		t.Errorf("got %v", marks)
	}
}

func TestCatchingUpGoesOnWhereItStopped(t *testing.T) {
	var marks Marks
	for _, name := range []string{"c", "b", "a"} {
		marks.Note(chat.Address{Chat: name}, "1", true)
	}
	var asked []string
	answers := []error{chat.Errorf(chat.Refused, "no access"), chat.TooFast(time.Second), nil, nil}
	for _, fails := range []bool{true, false} {
		marks.FallBehind()
		err := marks.CatchUp(func(mark Mark) error {
			asked = append(asked, mark.Place.Chat)
			return answers[len(asked)-1]
		})
		if (err != nil) != fails {
			t.Fatalf("got %v", err)
		}
	}
	if !slices.Equal(asked, []string{"a", "b", "b", "c"}) {
		t.Errorf("asked for %v", asked)
	}
}
