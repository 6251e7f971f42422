package rest

import "testing"

func TestWithin(t *testing.T) {
	for address, want := range map[string]bool{
		"https://chat.example/a": true, "https://Files.Chat.example/a": true,
		"http://chat.example": false, "https://evilchat.example": false, "https://chat.example.invalid": false,
		"https://chat.example@other.invalid": false, "https://other.invalid/.chat.example": false, "https://chat.example:8": false, "": false,
	} {
		if Within(address, "https", "chat.example") != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}
