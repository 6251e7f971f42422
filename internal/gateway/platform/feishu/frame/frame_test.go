package frame

import (
	"encoding/hex"
	"reflect"
	"testing"
)

// fromSDK was written by the generated code of larksuite/oapi-sdk-go v3.13.0.
const fromSDK = "08ac02108080808080808080800118f681801020012a0d0a047479706512056576656e742a080a0373756d12013132003a046a736f6e42027b7d4a036c6f67"

func TestAgreesWithTheSDK(t *testing.T) {
	data, _ := hex.DecodeString(fromSDK)
	want := Frame{
		Seq: 300, Log: 1 << 63, Service: 33554678, Method: Data, Headers: []Header{{"type", "event"}, {"sum", "1"}},
		Payload: []byte("{}"), others: []byte("\x32\x00\x3a\x04json\x4a\x03log"),
	}
	for _, data := range [][]byte{data, want.Encode()} {
		if got, err := Decode(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestRefusesMalformedFrames(t *testing.T) {
	for _, data := range []string{"\x08", "\x42\x05ab", "\x42\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "\x2a\x01\x0a", "\x0b\x00", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"} {
		if _, err := Decode([]byte(data)); err == nil {
			t.Errorf("%q was accepted", data)
		}
	}
}
