// Package frame reads and writes the protocol buffer in which Feishu's long connection wraps everything.
package frame

import (
	"encoding/binary"
	"errors"
)

// The methods.
const (
	Control = 0
	Data    = 1
)

// The numbers of the fields, and their wire types.
const (
	fieldSeq, fieldLog, fieldService, fieldMethod, fieldHeader, fieldPayload = 1, 2, 3, 4, 5, 8
	fieldKey, fieldValue                                                     = 1, 2
	wireNumber, wireBytes                                                    = 0, 2
)

var errMalformed = errors.New("the server sent a malformed frame")

// Frame is one message of the socket. An answer is the same frame with another payload.
type Frame struct {
	Seq, Log, Service, Method uint64
	Headers                   []Header
	Payload                   []byte

	others []byte // fields that are only given back, still encoded
}

// Header is a named value of a frame's.
type Header struct{ Key, Value string }

// Get returns a header's value, or "".
func (f Frame) Get(key string) string {
	for _, header := range f.Headers {
		if header.Key == key {
			return header.Value
		}
	}
	return ""
}

// Encode returns the frame's bytes. The four numbers are required, even when zero.
func (f Frame) Encode() []byte {
	var out []byte
	for i, number := range []uint64{f.Seq, f.Log, f.Service, f.Method} {
		out = binary.AppendUvarint(append(out, byte(fieldSeq+i)<<3|wireNumber), number)
	}
	for _, header := range f.Headers {
		out = appendBytes(out, fieldHeader, appendBytes(appendBytes(nil, fieldKey, []byte(header.Key)), fieldValue, []byte(header.Value)))
	}
	return append(appendBytes(out, fieldPayload, f.Payload), f.others...)
}

func appendBytes(out []byte, field byte, value []byte) []byte {
	return append(binary.AppendUvarint(append(out, field<<3|wireBytes), uint64(len(value))), value...)
}

// Decode reads a frame. Its payload is a part of data.
func Decode(data []byte) (Frame, error) {
	var f Frame
	all, err := fields(data)
	for _, field := range all {
		switch field.id {
		case fieldSeq:
			f.Seq = field.number
		case fieldLog:
			f.Log = field.number
		case fieldService:
			f.Service = field.number
		case fieldMethod:
			f.Method = field.number
		case fieldPayload:
			f.Payload = field.bytes
		case fieldHeader:
			header, err := decodeHeader(field.bytes)
			if err != nil {
				return f, err
			}
			f.Headers = append(f.Headers, header)
		default:
			f.others = append(f.others, field.encoded...)
		}
	}
	return f, err
}

func decodeHeader(data []byte) (header Header, err error) {
	all, err := fields(data)
	for _, field := range all {
		switch field.id {
		case fieldKey:
			header.Key = string(field.bytes)
		case fieldValue:
			header.Value = string(field.bytes)
		}
	}
	return header, err
}

type field struct {
	id, number     uint64
	bytes, encoded []byte
}

func fields(data []byte) (all []field, err error) {
	const maxFields = 256
	for len(data) > 0 {
		tag, n := binary.Uvarint(data)
		number, m := binary.Uvarint(data[max(n, 0):])
		if n <= 0 || m <= 0 || len(all) == maxFields {
			return nil, errMalformed
		}
		next, end := field{id: tag >> 3}, n+m
		switch wire := tag & 7; {
		case wire == wireNumber:
			next.number = number
		case wire == wireBytes && number <= uint64(len(data)-end):
			next.bytes = data[end : end+int(number)]
			end += int(number)
		default:
			return nil, errMalformed
		}
		next.encoded, data = data[:end], data[end:]
		all = append(all, next)
	}
	return all, nil
}
