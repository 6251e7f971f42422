package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// A request is a message, with the answer that shows that it was served.
type request struct{ words, answer string }

// command asks for a sum that only a shell works out, so a gateway that refuses to run it does not pass.
func command(n int) request {
	return request{fmt.Sprintf("Please run `echo sum-$((1000000+%d)) | tee note.txt`", n), fmt.Sprintf("It printed sum-%d.", 1_000_000+n)}
}

// greeting needs the conversation to hold so many earlier ones, so a gateway that has lost it does not pass.
func greeting(earlier int) request {
	return request{"Hello there", fmt.Sprintf("That is greeting %d.", earlier+1)}
}

var (
	commandPattern  = regexp.MustCompile("Please run `(.*)`")
	listPattern     = regexp.MustCompile(`"properties\\?":\{\\?"(\w+)\\?":\{\\?"type\\?":\\?"array`)
	sumPattern      = regexp.MustCompile(`sum-\d+`)
	greetingPattern = regexp.MustCompile(`Hello there`)
)

// respond is the model.
func respond(req *mockapi.Request) mockapi.Reply {
	if list := listPattern.FindSubmatch(req.Body); list != nil && len(req.Tools) == 0 { // the user model's questions
		return mockapi.Reply{Text: fmt.Sprintf(`{%q: []}`, list[1])}
	}
	if len(req.Tools) == 0 || len(req.Messages) == 0 { // on the side, such as for a title
		return mockapi.Reply{Text: "Sums"}
	}
	var greetings int
	reply := mockapi.Reply{Text: "Nothing to do."}
	for _, m := range req.Messages {
		order := commandPattern.FindStringSubmatch(m.Text)
		switch {
		case m.Role == mockapi.RoleTool:
			reply = mockapi.Reply{Text: "It printed " + sumPattern.FindString(m.Text) + "."}
		case m.Role != mockapi.RoleUser:
		case order != nil && slices.Contains(req.Tools, "terminal"):
			args, _ := json.Marshal(map[string]string{"command": order[1]}) // strings always encode
			reply = mockapi.Reply{Calls: []mockapi.Call{{Name: "terminal", Args: args}}}
		case greetingPattern.MatchString(m.Text):
			reply, greetings = mockapi.Reply{Text: greeting(greetings).answer}, greetings+1
		}
	}
	return reply
}
