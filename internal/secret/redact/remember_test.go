package redact

import (
	"fmt"
	"testing"
)

func TestWhatWasMaskedIsRemembered(t *testing.T) {
	const seen, held = "Vq7" + "mossy-Lantern", "Zt4" + "windy-Harbour"
	r := NewRemembering(func() { t.Error("it is full") })
	r.Know("HELD", held)
	r.Text("A_PASSWORD=" + seen + "\nB_PASSWORD=" + held + "\nC_PASSWORD=shop_local\n")
	r.JSON([]byte(`{"password": "Qw9` + `rusty-Anchor"}`))
	if got := r.Text(seen + " " + held + " shop_local Qw9" + "rusty-Anchor"); got != "[secret:A_PASSWORD] [secret:HELD] shop_local [secret:PASSWORD]" {
		t.Errorf("got %q", got)
	}
	if found := r.Find(seen + " " + held); found[0].Known || !found[1].Known {
		t.Errorf("only a value given to Know can be asked for by name: %+v", found)
	}
	if r.Know("STORED", seen); r.Text(seen) != "[secret:STORED]" {
		t.Errorf("once stored it is %q", r.Text(seen))
	}
}

func TestRememberingIsBoundedAndSaysSo(t *testing.T) {
	told := 0
	r := NewRemembering(func() { told++ })
	for i := range MaxRemembered + 5 {
		r.Remember("A", fmt.Sprintf("Vq%07d", i))
	}
	if told != 1 || len(r.known.labels) != MaxRemembered {
		t.Errorf("told %d times, with %d values", told, len(r.known.labels))
	}
}
