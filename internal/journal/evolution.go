package journal

import "strings"

// RunRef names one run of evolution. Its entries are filed apart from the
// skill's evidence, because what a search tried on the way is none.
type RunRef struct {
	Run  string `json:"run"`
	Name string `json:"name"` // of the skill
}

// RunFact is an entry of a run of evolution.
type RunFact interface {
	Body
	Of() RunRef
}

// Of implements RunFact.
func (r RunRef) Of() RunRef { return r }

func (r RunRef) topic() Topic { return EvolutionTopic(r.Name) }

// EvolutionTopic holds the runs on the skills of one name.
func EvolutionTopic(name string) Topic { return Topic("evolution:" + strings.ToLower(name)) }

// Evolution starts a run, and fixes all that it may do.
type Evolution struct {
	RunRef
	Skill     SkillRef `json:"skill"`
	Model     string   `json:"model"`
	Reflector string   `json:"reflector"`
	Seed      uint64   `json:"seed"`
	Split     Split    `json:"split"`
	Budget    Spend    `json:"budget"`
}

// Split is the IDs of a run's cases.
type Split struct {
	Train      []string `json:"train"`
	Validation []string `json:"validation"`
	Test       []string `json:"test"`
}

// Spend is what a run may use, or has used.
type Spend struct {
	Rollouts int     `json:"rollouts"`
	USD      float64 `json:"usd"`
}

// Evaluation is a finished rollout of a run.
type Evaluation struct {
	RunRef
	Rollout
	Version string  `json:"version"` // empty for no skill
	Case    string  `json:"case"`
	Test    bool    `json:"test,omitempty"`
	Output  string  `json:"output,omitempty"` // of the check
	Void    string  `json:"void,omitempty"`   // why it says nothing of the skill
	USD     float64 `json:"usd,omitempty"`
}

// Charge is what one request of a run cost. It outlives a rollout that is killed.
type Charge struct {
	RunRef
	USD  float64 `json:"usd"`
	Held float64 `json:"held"` // the most that it could have cost
}

// Mutation is the reflection model's reply in a step.
type Mutation struct {
	RunRef
	Step         int    `json:"step"`
	Reply        string `json:"reply,omitempty"`
	Problem      string `json:"problem,omitempty"` // why there is none
	Tokens       int    `json:"tokens"`
	Conversation string `json:"conversation"`
}

// StepResult is what became of a step.
type StepResult string

// The results.
const (
	StepSeed      StepResult = "seed"
	StepAccepted  StepResult = "accepted"
	StepRejected  StepResult = "rejected"  // it did no better
	StepIdentical StepResult = "identical" // to a candidate in the pool
	StepUnusable  StepResult = "unusable"  // no text came, or it may not be in a skill
	StepSkipped   StepResult = "skipped"   // the parent passed the whole minibatch
	StepVoid      StepResult = "void"      // its rollouts met passing faults
)

// EvolutionStep is one finished step. Those with Scores make up the pool, in order.
type EvolutionStep struct {
	RunRef
	Result  StepResult `json:"result"`
	Why     string     `json:"why,omitempty"`
	Parents []int      `json:"parents,omitempty"` // places in the pool; two for a merge
	Version string     `json:"version,omitempty"`

	Section  int    `json:"section,omitempty"` // that a mutation replaces,
	Heading  string `json:"heading,omitempty"`
	Text     string `json:"text,omitempty"`     // and with what
	Ancestor int    `json:"ancestor,omitempty"` // of a merge,
	Donors   []int  `json:"donors,omitempty"`   // and whom each section is from

	Scores []float64 `json:"scores,omitempty"` // on the validation cases
	Spent  int       `json:"spent"`            // the run's rollouts so far
}

// Finalist closes a run's search, and names the one candidate that will meet the test set.
type Finalist struct {
	RunRef
	Version string `json:"version"`
	Stopped string `json:"stopped"` // why the search did
}

// EvolutionEnd closes a run.
type EvolutionEnd struct {
	RunRef
	Status   string `json:"status"`
	Cause    string `json:"cause"`
	Reason   string `json:"reason"`
	Proposal int64  `json:"proposal,omitempty"`
	Landed   bool   `json:"landed,omitempty"`
}

// Kind implements Body.
func (*Evolution) Kind() string { return "evolution" }

// Kind implements Body.
func (*Evaluation) Kind() string { return "evaluation" }

// Kind implements Body.
func (*Charge) Kind() string { return "charge" }

// Kind implements Body.
func (*Mutation) Kind() string { return "mutation" }

// Kind implements Body.
func (*EvolutionStep) Kind() string { return "evolution_step" }

// Kind implements Body.
func (*Finalist) Kind() string { return "finalist" }

// Kind implements Body.
func (*EvolutionEnd) Kind() string { return "evolution_end" }

func emptyRunFact(kind string) Body {
	for _, body := range []Body{new(Evaluation), new(Charge), new(Mutation), new(EvolutionStep), new(Evolution), new(Finalist), new(EvolutionEnd)} {
		if body.Kind() == kind {
			return body
		}
	}
	return nil
}

// Evolutions returns the entries of every run, oldest first.
func (s *Store) Evolutions() ([]Entry, error) {
	return collect(s, scanEntry, `SELECT `+entryColumns+` FROM entries WHERE topic >= 'evolution:' AND topic < 'evolution;' ORDER BY seq`)
}
