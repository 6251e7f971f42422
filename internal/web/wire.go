package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/assay-agent/assay/internal/app"
)

const (
	maxBodyBytes  = 256 << 10
	maxQueryBytes = 4 << 10
	writeTime     = 30 * time.Second
)

// failure has the shape of the API's errors, so that the page reads both alike.
type failure struct {
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

func failureOf(message string) (f failure) {
	f.Error.Message = message
	return f
}

// send has nobody to tell of a failure: the client has gone.
func send(w http.ResponseWriter, status int, kind string, data []byte) {
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTime))
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

// sendOwn is for this package's own values, which always encode and hold nothing of the home's.
func sendOwn(w http.ResponseWriter, status int, value any) {
	data, _ := json.Marshal(value)
	send(w, status, "application/json", data)
}

func refuse(w http.ResponseWriter, status int, message string) {
	sendOwn(w, status, failureOf(message))
}

// reply is the one way out for what comes from the home, so that all of it is masked.
func (s *site) reply(w http.ResponseWriter, value any, err error) {
	status := http.StatusOK
	if err != nil {
		if status, value = http.StatusInternalServerError, failureOf(err.Error()); app.IsUsage(err) {
			status = http.StatusBadRequest
		}
	}
	data, err := json.Marshal(value)
	if err == nil {
		data, err = s.view.Mask(data)
	}
	if err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	send(w, status, "application/json", data)
}

// query is a request's parameters. The first that is not a number, where one is read, fails the request.
type query struct {
	url.Values
	err error
}

func (q *query) number(name string) int {
	if q.Get(name) == "" {
		return 0
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil && q.err == nil {
		q.err = app.Usagef("", "%s must be a whole number", name)
	}
	return n
}

func reading[T any](s *site, read func(context.Context, *query) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if len(r.URL.RawQuery) > maxQueryBytes {
			refuse(w, http.StatusRequestURITooLong, fmt.Sprintf("The query is longer than the limit of %d KiB.", maxQueryBytes>>10))
			return
		}
		q := &query{Values: r.URL.Query()}
		value, err := read(r.Context(), q)
		if q.err != nil {
			err = q.err
		}
		s.reply(w, value, err)
	}
}

// changing outlasts its request, so that closing a tab leaves nothing half done.
func changing[T any](s *site, change func(context.Context, T) (app.Done, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		if readBody(w, r, &body) {
			done, err := change(s.life, body)
			s.reply(w, done, err)
		}
	}
}

// readBody answers the request itself if it fails. Its refusals quote nothing of the body, which may hold the key.
func readBody(w http.ResponseWriter, r *http.Request, into any) bool {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("That is more than the limit of %d KiB. Shorten it.", maxBodyBytes>>10))
	} else if err != nil {
		refuse(w, http.StatusBadRequest, "The body is not the JSON that this route takes. If Assay has been upgraded, reload the page.")
	}
	return err == nil
}
