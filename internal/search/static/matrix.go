package static

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
)

const (
	maxHeaderBytes = 1 << 20
	maxDimensions  = 1 << 14
)

var le = binary.LittleEndian

// matrix reads rows from a safetensors file as they are needed. A mapping would
// bring in 64 kB or more around each row, and soon count the whole file as resident.
type matrix struct {
	file       *os.File
	start      int64 // of the tensors' bytes
	embeddings *tensor
	weights    *tensor // by token; may be nil
	mapping    *tensor // from token to row; may be nil
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int64  `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func openMatrix(path string) (*matrix, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	m := &matrix{file: file}
	if err := m.readHeader(); err != nil {
		_ = file.Close()
		return nil, err
	}
	return m, nil
}

func (m *matrix) readHeader() error {
	info, err := m.file.Stat()
	if err != nil {
		return err
	}
	size := make([]byte, 8)
	if _, err := m.file.ReadAt(size, 0); err != nil || le.Uint64(size) > maxHeaderBytes {
		return errors.New("it is not a safetensors file (a clone made without Git LFS holds only a pointer)")
	}
	data := make([]byte, le.Uint64(size))
	var header struct{ Embeddings, Weights, Mapping *tensor }
	if _, err := m.file.ReadAt(data, 8); err != nil || json.Unmarshal(data, &header) != nil {
		return errors.New("its header is damaged")
	}
	m.start, m.embeddings, m.weights, m.mapping = int64(8+len(data)), header.Embeddings, header.Weights, header.Mapping
	if m.embeddings == nil || len(m.embeddings.Shape) != 2 {
		return errors.New(`it has no matrix named "embeddings", so it is not in the model2vec format`)
	}
	for _, t := range []*tensor{m.embeddings, m.weights, m.mapping} {
		switch {
		case t == nil:
		case t.width() == 0:
			return fmt.Errorf("numbers of type %s are not supported", t.Type)
		case len(t.Shape) == 0 || t.Shape[0] < 1 || t.columns() < 1 || t.columns() > maxDimensions || t != m.embeddings && len(t.Shape) != 1,
			t.Offsets[0] < 0, t.Offsets[1]-t.Offsets[0] != t.Shape[0]*t.rowBytes():
			return errors.New("its header is damaged")
		case t.Offsets[1] > info.Size()-m.start:
			return errors.New("it is cut short")
		}
	}
	return nil
}

func (m *matrix) tokens() int {
	if m.mapping != nil {
		return int(m.mapping.Shape[0])
	}
	return int(m.embeddings.Shape[0])
}

// sample returns rows from all over the matrix: enough to tell two models apart.
func (m *matrix) sample() ([]byte, error) {
	const rows = 16
	var sample []byte
	row := make([]byte, m.embeddings.rowBytes())
	for i := range int64(rows) {
		if err := m.read(m.embeddings, i*m.embeddings.Shape[0]/rows, row); err != nil {
			return nil, err
		}
		sample = append(sample, row...)
	}
	return sample, nil
}

func (m *matrix) mean(tokens []int32) ([]float32, error) {
	mean := make([]float32, m.embeddings.columns())
	row := make([]byte, m.embeddings.rowBytes())
	for _, token := range tokens {
		index, err := m.scalar(m.mapping, token, float64(token))
		if err != nil {
			return nil, err
		}
		weight, err := m.scalar(m.weights, token, 1)
		if err != nil {
			return nil, err
		}
		if err := m.read(m.embeddings, int64(index), row); err != nil {
			return nil, err
		}
		share := float32(weight) / float32(len(tokens))
		if m.embeddings.Type == "F32" { // the usual kind, spared the switch
			for i := range mean {
				mean[i] += share * math.Float32frombits(le.Uint32(row[4*i:]))
			}
			continue
		}
		for i := range mean {
			mean[i] += share * float32(m.embeddings.number(row, i))
		}
	}
	return mean, nil
}

func (m *matrix) scalar(t *tensor, token int32, otherwise float64) (float64, error) {
	if t == nil {
		return otherwise, nil
	}
	data := make([]byte, t.width())
	err := m.read(t, int64(token), data)
	return t.number(data, 0), err
}

func (m *matrix) read(t *tensor, row int64, into []byte) error {
	if row < 0 || row >= t.Shape[0] {
		return fmt.Errorf("it has no row %d", row)
	}
	_, err := m.file.ReadAt(into, m.start+t.Offsets[0]+row*t.rowBytes())
	return err
}

func (t *tensor) columns() int64 {
	if len(t.Shape) < 2 {
		return 1
	}
	return t.Shape[1]
}

func (t *tensor) rowBytes() int64 { return t.columns() * t.width() }

func (t *tensor) width() int64 {
	switch t.Type {
	case "I8":
		return 1
	case "F16":
		return 2
	case "F32", "I32":
		return 4
	case "F64", "I64":
		return 8
	}
	return 0
}

func (t *tensor) number(data []byte, i int) float64 {
	switch t.Type {
	case "I8":
		return float64(int8(data[i]))
	case "F16":
		// Its bits, moved into a float32's places, are off by the difference of the exponents' biases.
		half := uint32(le.Uint16(data[2*i:]))
		return float64(math.Float32frombits(half&0x8000<<16|half&0x7fff<<13)) * 0x1p112
	case "F32":
		return float64(math.Float32frombits(le.Uint32(data[4*i:])))
	case "I32":
		return float64(int32(le.Uint32(data[4*i:])))
	case "F64":
		return math.Float64frombits(le.Uint64(data[8*i:]))
	}
	return float64(int64(le.Uint64(data[8*i:])))
}
