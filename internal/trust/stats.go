package trust

import (
	"fmt"
	"math"
	"slices"

	"github.com/assay-agent/assay/internal/text"
)

// Tally counts passes and fails.
type Tally struct {
	Passes int `json:"passes"`
	Fails  int `json:"fails"`
}

func (t *Tally) add(pass bool) {
	if pass {
		t.Passes++
	} else {
		t.Fails++
	}
}

// Total is the number of outcomes.
func (t Tally) Total() int { return t.Passes + t.Fails }

// Rate is the share that passed, and 0 if there are none.
func (t Tally) Rate() float64 { return float64(t.Passes) / float64(max(t.Total(), 1)) }

// Bounds is the 95% Wilson interval of the rate.
func (t Tally) Bounds() (lower, upper float64) {
	const z = 1.959964
	n, p := float64(t.Total()), t.Rate()
	if n == 0 {
		return 0, 1
	}
	centre, spread := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return max(0, (centre-spread)/(1+z*z/n)), min(1, (centre+spread)/(1+z*z/n))
}

// Finding is what trials have shown.
type Finding string

// The findings. There is no "no effect", which no number of trials could show.
const (
	Undecided Finding = ""
	Lift      Finding = "lift"
	Harm      Finding = "harm"
)

// The sign test is taken only at four counts of pairs that disagree, each at a
// quarter of 0.05, so that looking after every trial stays honest.
const (
	FirstLook = 7
	lookAlpha = 0.0125
)

func looks() []int { return []int{FirstLook, 10, 20, 40} }

// Comparison sums up paired trials, one for each case.
type Comparison struct {
	Pairs   int     `json:"pairs"`
	Wins    int     `json:"wins"`   // only the side with the skill passed
	Losses  int     `json:"losses"` // only the other side did
	Finding Finding `json:"finding"`
}

// Add takes in the next pair.
func (c *Comparison) Add(with, without bool) {
	c.Pairs++
	switch {
	case with == without:
		return
	case with:
		c.Wins++
	default:
		c.Losses++
	}
	switch {
	case !slices.Contains(looks(), c.Wins+c.Losses):
	case SignTest(c.Wins, c.Losses) < lookAlpha:
		c.Finding = Lift
	case SignTest(c.Losses, c.Wins) < lookAlpha:
		c.Finding = Harm
	}
}

// ToNextLook is how many more pairs must disagree before the test is taken again, or 0 after the last look.
func (c Comparison) ToNextLook() int {
	for _, look := range looks() {
		if look > c.Wins+c.Losses {
			return look - c.Wins - c.Losses
		}
	}
	return 0
}

func (c Comparison) String() string {
	score := fmt.Sprintf("it won %d and lost %d of %s", c.Wins, c.Losses, text.Count(c.Pairs, "case"))
	switch {
	case c.Finding != Undecided:
		return fmt.Sprintf("trials show %s: %s", c.Finding, score)
	case c.Pairs == 0:
		return fmt.Sprintf("too few cases: none has been tried, and a verdict needs %d on which the two sides differ", FirstLook)
	case c.ToNextLook() == 0:
		return "trials have shown neither lift nor harm: " + score
	}
	return fmt.Sprintf("too few cases: %s, and the next verdict needs %d more on which the two sides differ", score, c.ToNextLook())
}

// SignTest is the chance of so many wins or more between equals.
func SignTest(wins, losses int) (p float64) {
	n := wins + losses
	logFactorial := func(k int) float64 { v, _ := math.Lgamma(float64(k + 1)); return v }
	for k := wins; k <= n; k++ {
		p += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(p, 1)
}
