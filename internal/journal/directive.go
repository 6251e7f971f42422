package journal

// TopicDirectives holds every Directive.
const TopicDirectives Topic = "directives"

// Directive adds one of the user's rules, or removes one. Rules are numbered
// from 1 in the order of their adding.
type Directive struct {
	Text       string   `json:"text,omitempty"`
	Deny       []string `json:"deny,omitempty"`
	QuotedFrom string   `json:"quoted_from,omitempty"` // the conversation, if the agent filed it
	Removes    string   `json:"removes,omitempty"`
}

// Kind implements Body.
func (*Directive) Kind() string { return "directive" }

func (*Directive) topic() Topic { return TopicDirectives }
