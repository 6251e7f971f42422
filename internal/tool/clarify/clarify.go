// Package clarify is the tool with which the model asks the user a question.
package clarify

import (
	"context"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/tool"
)

// Question is what the model wants to know.
type Question struct {
	Question    string   `json:"question"`
	Choices     []string `json:"choices,omitempty"`
	MultiSelect bool     `json:"multi_select,omitempty"`
}

// Asker shows a question, with its choices numbered from 1, and returns what the user typed.
type Asker interface {
	Ask(ctx context.Context, question Question) (string, error)
}

// Tool returns the clarify tool. asker is nil when there is nobody to ask.
func Tool(asker Asker) *tool.Tool {
	return tool.New(tool.Def[Question]{
		Name:        "clarify",
		Description: "Ask the user a question and wait for the answer. Use it only when you cannot find out yourself and a wrong guess would be costly.",
		Keywords:    "ask question user choose confirm input",
		Run: func(ctx context.Context, question Question) tool.Result {
			const goOn = "Make the safest reasonable choice and state it in your answer, or stop and say what you need."
			if asker == nil {
				return tool.Failf(tool.ClassEnvironment, "There is nobody to ask in this run. %s", goOn)
			}
			answer, err := asker.Ask(ctx, question)
			switch {
			case ctx.Err() != nil:
				return tool.Result{Status: tool.StatusCancelled, Text: "The turn was stopped before the user answered."}
			case err != nil || strings.TrimSpace(answer) == "":
				return tool.Failf(tool.ClassUnknown, "The user gave no answer. %s", goOn)
			}
			return tool.OK("The user answered: " + question.spellOut(strings.TrimSpace(answer)))
		},
	})
}

// spellOut turns the numbers of choices into their text. Any other answer stays as typed.
func (q Question) spellOut(answer string) string {
	var chosen []string
	for field := range strings.FieldsFuncSeq(answer, func(r rune) bool { return r == ',' || r == ' ' }) {
		n, err := strconv.Atoi(field)
		if err != nil || n < 1 || n > len(q.Choices) {
			return answer
		}
		chosen = append(chosen, q.Choices[n-1])
	}
	if len(chosen) == 0 || len(chosen) > 1 && !q.MultiSelect {
		return answer
	}
	return strings.Join(chosen, "; ")
}
