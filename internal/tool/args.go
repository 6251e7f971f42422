package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// decodeArgs fills the struct that dst points to. It forgives the slips whose
// meaning is certain, such as "5" for 5, and ignores unknown arguments, which
// skills written for other agents often pass.
func decodeArgs(raw json.RawMessage, dst any) error {
	return decodeStruct(raw, reflect.ValueOf(dst).Elem())
}

func decodeStruct(raw json.RawMessage, dst reflect.Value) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(raw, &given); err != nil {
		return errors.New("expected a JSON object")
	}
	for _, arg := range argumentsOf(dst.Type()) {
		value, ok := given[arg.name]
		if !ok || string(value) == "null" {
			if arg.required {
				return fmt.Errorf("%q is required", arg.name)
			}
			continue
		}
		field := dst.FieldByIndex(arg.field.Index)
		if err := decodeValue(value, field); err != nil {
			return fmt.Errorf("%q: %w", arg.name, err)
		}
		if arg.enum != nil && (arg.required || field.String() != "") && !slices.Contains(arg.enum, field.String()) {
			return fmt.Errorf("%q must be one of %s, not %q", arg.name, strings.Join(arg.enum, ", "), field.String())
		}
	}
	return nil
}

func decodeValue(raw json.RawMessage, dst reflect.Value) error {
	if custom, ok := reflect.TypeAssert[json.Unmarshaler](dst.Addr()); ok {
		return custom.UnmarshalJSON(raw)
	}
	if dst.Kind() == reflect.Pointer {
		dst.Set(reflect.New(dst.Type().Elem()))
		return decodeValue(raw, dst.Elem())
	}
	if dst.Kind() == reflect.String {
		return decodeString(raw, dst)
	}
	// Small models often quote numbers, booleans and whole lists.
	var quoted string
	if json.Unmarshal(raw, &quoted) == nil {
		raw = []byte(strings.TrimSpace(quoted))
	}
	switch dst.Kind() {
	case reflect.Bool:
		value, err := strconv.ParseBool(string(raw))
		if err != nil {
			return errors.New("expected true or false")
		}
		dst.SetBool(value)
	case reflect.Int:
		value, err := strconv.ParseFloat(string(raw), 64)
		if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
			return errors.New("expected a whole number")
		}
		dst.SetInt(int64(value))
	case reflect.Struct:
		return decodeStruct(raw, dst)
	case reflect.Slice:
		return decodeSlice(raw, dst)
	default:
		return json.Unmarshal(raw, dst.Addr().Interface())
	}
	return nil
}

func decodeString(raw json.RawMessage, dst reflect.Value) error {
	switch {
	case bytes.HasPrefix(raw, []byte(`"`)):
		return json.Unmarshal(raw, dst.Addr().Interface())
	case bytes.HasPrefix(raw, []byte("{")), bytes.HasPrefix(raw, []byte("[")):
		return errors.New("expected a string")
	}
	dst.SetString(string(raw))
	return nil
}

func decodeSlice(raw json.RawMessage, dst reflect.Value) error {
	var items []json.RawMessage
	if err := json.Unmarshal(raw, &items); err != nil {
		return errors.New("expected a list")
	}
	dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decodeValue(item, dst.Index(i)); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}
