// Package parcel is the format in which jobs and their results pass between
// machines. Whatever arrives is checked before it is used.
package parcel

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/assay-agent/assay/internal/journal"
)

// Format goes up with any change that an older Assay would misread.
const Format = 1

const (
	// MaxFileBytes is the most that the files of one job, or of one result, may hold.
	MaxFileBytes = 32 << 20

	// maxBytes leaves room for those in base64, and for names and transcripts.
	maxBytes = 2 * MaxFileBytes
)

// ErrStays is wrapped by the error for work that cannot travel.
var ErrStays = errors.New("it cannot travel")

// Staysf says why some work cannot travel.
func Staysf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrStays, fmt.Sprintf(format, args...))
}

// Cost is an amount of model use.
type Cost struct {
	Tokens int     `json:"tokens"`
	USD    float64 `json:"usd"`
}

// Job is all that a worker needs to know.
type Job struct {
	Format int             `json:"format"`
	Kind   string          `json:"kind"`
	Budget Cost            `json:"budget"` // of all its tries together
	Body   json.RawMessage `json:"body"`
}

// Result is what came of a job.
type Result struct {
	Format      int             `json:"format"`
	Model       string          `json:"model"`
	Transcripts []Transcript    `json:"transcripts"`
	Body        json.RawMessage `json:"body"`

	// The home that sent the job fills these in.
	Worker  string `json:"-"`
	Refusal string `json:"-"` // why there is no Body
	Spent   Cost   `json:"-"` // by every worker that tried it

	// Note is for a Recorder to set. It is kept with the mark that ends the errand.
	Note json.RawMessage `json:"-"`
}

// Transcript is one of a job's conversations. It gets a new ID when it arrives.
type Transcript struct {
	ID      string              `json:"-"`
	Entries []journal.Parcelled `json:"entries"`
}

// Order is a job to send, with what its home keeps of it.
type Order struct {
	Kind   string
	Body   any
	Budget Cost
	Model  string // that the worker must have; empty for any
	Errand journal.Errand
}

// Recorder returns the facts to record with a result. It may take the transcripts away; their cost is recorded even so.
type Recorder func(journal.Errand, *Result) ([]journal.Body, error)

// Courier has a job done elsewhere, and records its result once. After an error the result may still come.
type Courier interface {
	Send(context.Context, Order, Recorder) (Result, error)
}

// Seal encodes a Job or a Result.
func Seal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, Staysf("it takes more than %d MiB", maxBytes>>20)
	}
	var sealed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&sealed, gzip.BestSpeed) // the level is a valid one
	_, err = zipper.Write(data)
	err = errors.Join(err, zipper.Close())
	return sealed.Bytes(), err
}

// Open decodes what Seal made.
func Open[T Job | Result](sealed []byte) (value T, err error) {
	var data []byte
	unzipper, err := gzip.NewReader(bytes.NewReader(sealed))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(unzipper, maxBytes+1))
	}
	if len(data) > maxBytes {
		return value, fmt.Errorf("it unpacks to more than %d MiB", maxBytes>>20)
	}
	var head struct {
		Format int `json:"format"`
	}
	if err == nil {
		err = json.Unmarshal(data, &head)
	}
	if head.Format > Format {
		return value, fmt.Errorf("it is in format %d, and this version of Assay reads up to %d; upgrade it", head.Format, Format)
	}
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		return value, fmt.Errorf("it is damaged: %w", err)
	}
	return value, nil
}
