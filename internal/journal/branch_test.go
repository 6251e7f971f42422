package journal

import "testing"

func TestABranchRenumbersACompaction(t *testing.T) {
	original := &Compaction{KeepFrom: 4, MaskBefore: 6, Summary: "so far", Expense: Expense{Model: "m"}}
	got := branched(original, func(seq int64) int64 { return seq + 10 }).(*Compaction)
	if *got != (Compaction{KeepFrom: 14, MaskBefore: 16, Summary: "so far"}) || original.KeepFrom != 4 {
		t.Errorf("got %+v", got)
	}
	if branched(&Outcome{}, nil) != nil || branched(&TurnEnd{Reflect: "why"}, nil).(*TurnEnd).Reflect != "" {
		t.Error("evidence, or a reflection, would count twice")
	}
}
