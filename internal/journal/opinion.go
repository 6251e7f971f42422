package journal

// TopicOpinions is apart from each skill's own topic, so that nothing which judges a skill ever reads one.
const TopicOpinions Topic = "opinions"

// Opinion is what another agent said of a skill.
type Opinion struct {
	Skill  SkillRef `json:"skill"`
	Agent  string   `json:"agent"` // as it named itself
	Helped bool     `json:"helped"`
	Text   string   `json:"text,omitempty"`
}

// Kind implements Body.
func (*Opinion) Kind() string { return "opinion" }

func (*Opinion) topic() Topic { return TopicOpinions }
