package provider

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assay-agent/assay/internal/llm"
)

type fake struct {
	name  string
	err   error
	asked int
}

func (f *fake) Info(context.Context) llm.Info { return llm.Info{Provider: "p", Name: f.name} }

func (f *fake) Stream(_ context.Context, _ llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	f.asked++
	emit(llm.Delta{Text: f.name})
	return llm.Reply{Model: f.name, Usage: llm.Usage{CostUSD: 1}}, f.err
}

func TestChainSwitchesSticksAndReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := &fake{name: "a", err: &llm.Error{Kind: llm.ErrQuota, Message: "broke"}}, &fake{name: "b"}
		m := Chain(a, b)
		expect := func(want string, cost float64) {
			t.Helper()
			var got []string
			reply, err := m.Stream(t.Context(), llm.Request{}, func(d llm.Delta) {
				got = append(got, map[llm.DeltaKind]string{llm.DeltaRestart: "restart", llm.DeltaNotice: "notice: "}[d.Kind]+d.Text)
			})
			if err != nil || strings.Join(got, "|") != want || m.Info(t.Context()).Name != reply.Model || reply.Usage.CostUSD != cost {
				t.Errorf("got %q, %+v, %v", got, reply, err)
			}
		}
		expect("a|restart|notice: Switching to p/b, because p/a failed: broke|b", 2)
		a.err = nil
		time.Sleep(stickFor - time.Second)
		expect("b", 1)
		time.Sleep(2 * time.Second)
		expect("notice: Going back to p/a.|a", 1)
	})
}

func TestChainLeavesSomeFailuresToTheCaller(t *testing.T) {
	for _, want := range []error{
		&llm.Error{Kind: llm.ErrOverflow}, &llm.Error{Kind: llm.ErrStaleNative}, &llm.Error{Kind: llm.ErrBadToolCall}, context.Canceled,
	} {
		b := &fake{}
		if _, err := Chain(&fake{err: want}, b).Stream(t.Context(), llm.Request{}, nil); !errors.Is(err, want) || b.asked > 0 {
			t.Errorf("got %v after %d fallbacks", err, b.asked)
		}
	}
}

func TestChainTriesEachModelOnce(t *testing.T) {
	a, b := &fake{err: &llm.Error{Kind: llm.ErrAuth, Message: "first"}}, &fake{err: &llm.Error{Kind: llm.ErrTransient, Message: "second"}}
	if _, err := Chain(a, b).Stream(t.Context(), llm.Request{}, nil); !errors.Is(err, b.err) || a.asked != 1 || b.asked != 1 {
		t.Errorf("got %v after %d and %d tries", err, a.asked, b.asked)
	}
}
