package journal

// The topics of what the user has heard and said about folders of skills.
const (
	TopicProjectSkills Topic = "project skills"
	TopicSkillProblems Topic = "skill problems"
)

// Consent is how far the user has gone with a project's skills.
type Consent string

// The kinds of consent. Only the first lets the skills be read.
const (
	ConsentGiven   Consent = "trusted"
	ConsentRefused Consent = "untrusted"
	ConsentTold    Consent = "told" // that they exist, with nobody there to ask
)

// ProjectSkills records the user's word on the skills that come with a project.
type ProjectSkills struct {
	Folder  string  `json:"folder"`
	Consent Consent `json:"consent"`
}

// SkillProblem says that the user has been told of a fault in the library.
type SkillProblem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	Stamp  int64  `json:"stamp"` // changes when what is at Path does
}

func (*ProjectSkills) topic() Topic { return TopicProjectSkills }
func (*SkillProblem) topic() Topic  { return TopicSkillProblems }

// Kind implements Body.
func (*ProjectSkills) Kind() string { return "project_skills" }

// Kind implements Body.
func (*SkillProblem) Kind() string { return "skill_problem" }
