package tool

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
)

// innerMark joins the ID of a call to the number of one that it made.
const innerMark = "#inner"

// IsInner reports whether the call with this ID was made by another call, and not by the model.
// It is recorded like any other, and the model is sent neither it nor its result.
func IsInner(id string) bool { return strings.Contains(id, innerMark) }

// passage is where a running call came in.
type passage struct {
	door *Door
	log  Log
	call string
}

type passageKey struct{}

// Inner takes the calls that a running call makes through the door that it came in by.
type Inner struct {
	passage
	count int
}

// InnerOf returns the Inner of the call that ctx belongs to. Its calls meet guard ahead of the
// door's own, and skip the inspectors whose only work is to address the model.
func InnerOf(ctx context.Context, guard Guard, addressesModel func(Inspector) bool) (*Inner, error) {
	outer, ok := ctx.Value(passageKey{}).(*passage)
	if !ok {
		return nil, errors.New("the call did not come through a door")
	}
	door := *outer.door
	door.Guards = append([]Guard{guard}, door.Guards...)
	door.Inspectors = slices.DeleteFunc(slices.Clone(door.Inspectors), addressesModel)
	return &Inner{passage: passage{door: &door, log: outer.log, call: outer.call}}, nil
}

// Pass is Door.Pass. facts is what the tool gave to Share, if anything, and has not been masked.
func (i *Inner) Pass(ctx context.Context, name string, args json.RawMessage) (result Result, facts any, err error) {
	i.count++
	call := llm.Call{ID: i.call + innerMark + strconv.Itoa(i.count), Name: name, Args: args}
	result, err = i.door.Pass(context.WithValue(ctx, factsKey{}, &facts), i.log, call)
	return result, facts, err
}

type factsKey struct{}

// Share gives a script that made this call the result's facts, as a value that encodes
// to a JSON object, so that it need not parse the text. For the model's calls it does nothing.
func Share(ctx context.Context, facts func() any) {
	if shared, ok := ctx.Value(factsKey{}).(*any); ok {
		*shared = facts()
	}
}
