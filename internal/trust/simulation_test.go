package trust

import (
	"flag"
	"math/rand/v2"
	"testing"
)

var lives = flag.Int("lives", 300, "how many lives of each kind of skill to simulate")

// kind is a skill as it really is.
type kind struct {
	name       string
	works      float64 // how often a task passes with it
	without    float64 // and without it; if set, its life is 40 trials and not 30 uses
	falseBlame float64 // how often its line is blamed though it is right
	brokenFrom int     // the use from which its line is wrong, if it ever is

	// The most and least often that each tier may be reached at some point.
	promoted, core, quarantined [2]float64
}

func TestSimulation(t *testing.T) {
	never, rare, nearlyAlways, anyRate := [2]float64{0, 0}, [2]float64{0, 0.05}, [2]float64{0.9, 1}, [2]float64{0, 1}
	for _, k := range []kind{
		{name: "works 10%", works: 0.1, promoted: [2]float64{0, 0.01}, core: never, quarantined: nearlyAlways},
		{name: "works 30%", works: 0.3, promoted: [2]float64{0, 0.07}, core: never, quarantined: [2]float64{0.55, 1}},
		{name: "works 50%", works: 0.5, promoted: [2]float64{0, 0.33}, core: never, quarantined: [2]float64{0, 0.25}},
		{name: "works 80%", works: 0.8, promoted: nearlyAlways, core: never, quarantined: [2]float64{0, 0.01}},
		{name: "works 95%", works: 0.95, promoted: nearlyAlways, core: never, quarantined: [2]float64{0, 0.01}},
		{name: "works 90%, wrongly blamed 5%", works: 0.9, falseBlame: 0.05, promoted: nearlyAlways, core: never, quarantined: [2]float64{0, 0.025}},
		{name: "works 90%, wrongly blamed 10%", works: 0.9, falseBlame: 0.1, promoted: nearlyAlways, core: never, quarantined: [2]float64{0, 0.07}},
		{name: "works 90%, breaks at use 15", works: 0.9, brokenFrom: 15, promoted: nearlyAlways, core: never, quarantined: [2]float64{1, 1}},
		{name: "trials: 90% with, 90% without", works: 0.9, without: 0.9, promoted: anyRate, core: rare, quarantined: rare},
		{name: "trials: 70% with, 70% without", works: 0.7, without: 0.7, promoted: anyRate, core: rare, quarantined: rare},
		{name: "trials: 90% with, 40% without", works: 0.9, without: 0.4, promoted: nearlyAlways, core: [2]float64{0.7, 1}, quarantined: [2]float64{0, 0.01}},
		{name: "trials: 60% with, 95% without", works: 0.6, without: 0.95, promoted: anyRate, core: never, quarantined: [2]float64{0.5, 1}},
	} {
		random, reached := rand.New(rand.NewPCG(1, 2)), map[Tier]float64{}
		for range *lives {
			for tier := range k.live(random) {
				reached[tier]++
			}
		}
		rate := func(tier Tier) float64 { return reached[tier] / float64(*lives) }
		t.Logf("| %s | %.1f | %.1f | %.1f |", k.name, 100*rate(Recommended), 100*rate(Core), 100*rate(Quarantined))
		for tier, bounds := range map[Tier][2]float64{Recommended: k.promoted, Core: k.core, Quarantined: k.quarantined} {
			if rate(tier) < bounds[0] || rate(tier) > bounds[1] {
				t.Errorf("%s: %s in %.3f of lives, not within %v", k.name, tier, rate(tier), bounds)
			}
		}
	}
}

// live returns the tiers that one skill reaches, judged after every event. A quarantine ends its use.
func (k kind) live(random *rand.Rand) map[Tier]bool {
	l, reached, events := newLife(), map[Tier]bool{}, 30
	if k.without > 0 {
		events = 40
	}
	for use := 1; use <= events && !reached[Quarantined]; use++ {
		with, without := random.Float64() < k.works, random.Float64() < k.without
		switch {
		case k.without > 0:
			l.play(map[[2]bool]string{{true, false}: "win", {false, true}: "loss", {true, true}: "tie", {false, false}: "neither"}[[2]bool{with, without}])
		case k.brokenFrom > 0 && use >= k.brokenFrom, random.Float64() < k.falseBlame:
			l.play("blame")
		default:
			l.play("works " + passOrFail(with))
		}
		tier := l.judge().Tier
		reached[tier] = true
		if tier == Core {
			reached[Recommended] = true
		}
	}
	return reached
}
