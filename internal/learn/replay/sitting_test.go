package replay

import (
	"errors"
	"sync"
	"testing"
)

func TestSharesNeverPassTheBudgetAndADearRoundGetsWhatIsLeft(t *testing.T) {
	const budget = 1000
	meter := &Meter{Budget: Cost{Tokens: budget}}
	s := &Sitting{Crew: &Crew{Lanes: 8}, Left: meter.Left}
	s.repaid.L = &s.mu
	var mu sync.Mutex
	out := 0
	play := func(need int) error {
		score, err := s.withShare(Entry{}, func(share Cost, _ bool) (Score, error) {
			mu.Lock()
			if out += share.Tokens; out > meter.Left().Tokens {
				t.Errorf("%d tokens are lent, and %d are left", out, meter.Left().Tokens)
			}
			mu.Unlock()
			defer func() {
				mu.Lock()
				defer mu.Unlock()
				out -= share.Tokens
				meter.Charge(Cost{Tokens: min(need, share.Tokens)})
			}()
			return Score{OverBudget: need > share.Tokens}, nil
		})
		return errors.Join(err, score.Err())
	}
	if err := play(300); err != nil || meter.Spent().Tokens != budget/8+300 {
		t.Errorf("%v, after %+v", err, meter.Spent())
	}
	if err := InParallel(8, 100, func(int) error { return play(10) }); !errors.Is(err, ErrBudget) || meter.Spent().Tokens != budget {
		t.Errorf("%v, after %+v", err, meter.Spent())
	}
}
